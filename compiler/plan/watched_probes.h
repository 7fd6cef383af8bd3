/* Describes the script's probes for the runtime, which explains at the end why a probe stayed silent
 * (compiler/abi/watched_probe.h). */
#pragma once

#include "compiler/plan/plan.h"

/* Whether the handler belongs to a probe of the user's script that might never fire, unlike begin or end. */
bool is_watched(const struct handler *handler);
/* Returns the record for the handler's probe. Call it once for each handler. */
struct watched_probe *watch_handler(struct plan *plan, const struct handler *handler);
/* Notes that hits outside the target set never reach the handler. */
void note_early_filter(struct plan *plan, const struct handler *handler);
/* Sets program.needs_target and program.compares_with_target. */
void note_use_of_target(struct plan *plan, const struct script *script);
