/* Describes the script's probes for the report of those that stay silent (compiler/abi/watched_probe.h). */
#pragma once

#include "compiler/plan/plan.h"

/* Whether the handler serves a probe of the user's script that may never fire. */
bool is_watched(const struct handler *handler);
/* The entry for the handler's probe. Call it once for each handler. */
struct watched_probe *watch_handler(struct plan *plan, const struct handler *handler);
/* Sets program.needs_target and program.compares_with_target. */
void note_use_of_target(struct plan *plan, const struct script *script);
