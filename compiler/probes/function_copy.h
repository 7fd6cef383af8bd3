/* Handles the places where a call starts in code that the compiler has reshaped: a clone such as f.isra.0, an
 * inlined copy, or a part such as f.part.0. compiler/target/split_functions.h explains heads, parts and
 * handovers.
 *
 * A call that starts in the head and continues in the part must fire only once. So a small handler at each
 * handover leaves a note for the thread. The part's handler, which runs at the next instruction, finds the
 * note and skips the hit. The same method ignores the jumps of a loop that starts at a function's first
 * instruction. */
#pragma once

#include "compiler/probes/provider.h"
#include "compiler/target/debug_info.h"
#include "compiler/target/split_functions.h"

struct function_copy {
    struct image *image;
    uint64_t address;
    const struct code_place *code;    /* NULL unless DWARF has been asked */
    const struct function_part *part; /* NULL for any other copy */
    handover_list handovers;
    bool moves_arguments, may_lack_result;
    int64_t note; /* identifies the notes of this site's handovers; 0 if it has no handovers */
};

/* Describes the copy at an address. `symbol` is the symbol that starts there, or NULL. Returns NULL for an
 * ordinary function: one that takes its arguments as declared, and that only calls enter. */
const struct function_copy *copy_at(struct image *image, uint64_t address, const char *symbol,
                                    const struct code_place *code);

/* Whether the point means the calls of a function, or their returns. It does not if it names a line, a label,
 * or a symbol with a suffix such as f.part.0, which selects only that symbol's code. */
bool names_calls(const struct probe_point *point, const struct source_pattern *pattern);
/* Whether a probe on a function's head must be put on this part too. `found` is the head's place if a search
 * of DWARF found it, or else NULL. For most points that search has also found the inlined heads that lead to
 * the part, so the part needs no probe. */
bool stands_for_part(const struct probe_point *point, const struct code_place *found,
                     const struct function_part *part);
/* Whether any part of the function needs a probe, or `found` is itself a part, as a callee may be. */
bool needs_parts(const struct probe_point *point, const struct code_place *found,
                 const struct split_function *function);
/* Sets the resolution's `why`, and counts the function as left out. */
void refuse_split_function(struct arena *arena, struct resolution *resolution, const char *name,
                           const struct split_function *function, const char *obstacle);
/* The hint for a function whose head is inlined everywhere, so that only its part has a symbol. */
const char *lone_part_hint(struct arena *arena, const char *symbol, const char *remedy);

/* The next three functions accept a NULL `copy`. This one stores the copy in the site, with its
 * attributes. */
void describe_copy(struct arena *arena, struct site *site, const struct function_copy *copy);
/* Returns the statements that start the site's guard, and skip a hit that is no new call. */
const char *copy_guard(const struct site *site, bool is_return);
/* Makes $return unavailable if the copy is a part that may not return the function's result. */
void withhold_result(const struct function_copy *copy, cvariable_list *variables);

/* Adds to the site of a part the site that leaves a note at a handover. `guard` holds statements to run
 * before that. */
void add_handover_site(struct arena *arena, struct site *part, const struct handover *handover,
                       struct event event, const char *guard);
