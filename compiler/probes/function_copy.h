/* Places where a call of a function starts, but not as its declaration says: clones, inlined copies and
 * parts.
 *
 * A part's site must count only the calls that have not come through the function's head. So a small handler
 * at each handover leaves a note for the thread, which the part's handler takes at the next instruction.
 * The same serves a function with a loop that starts at its first instruction. */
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
    int64_t note; /* tells its handovers from those of other sites; 0 if it has none */
};

/* `symbol` is the one that starts at the place, or NULL. Returns NULL for a function that is as declared,
 * and that only calls enter. */
const struct function_copy *copy_at(struct image *image, uint64_t address, const char *symbol,
                                    const struct code_place *code);

/* Whether the point is for the starts or returns of calls, as opposed to lines, labels or a symbol with a
 * suffix, which stands for its own code only. */
bool names_calls(const struct probe_point *point, const struct source_pattern *pattern);
/* Whether a head stands for the function's parts too. `found` is its place if a search of DWARF gave it,
 * which for most points has also given the inlined heads that lead to the parts. */
bool stands_for_part(const struct probe_point *point, const struct code_place *found,
                     const struct function_part *part);
/* Whether it stands for any, or is one itself, as a callee may be. */
bool needs_parts(const struct probe_point *point, const struct code_place *found,
                 const struct split_function *function);
/* Sets the resolution's `why`, and counts the function as left out. */
void refuse_split_function(struct arena *arena, struct resolution *resolution, const char *name,
                           const struct split_function *function, const char *obstacle);
/* For a function of which only a part has a symbol. */
const char *lone_part_hint(struct arena *arena, const char *symbol, const char *remedy);

/* These take NULL for `copy`. */
void describe_copy(struct arena *arena, struct site *site, const struct function_copy *copy);
/* Statements for the start of the site's guard. */
const char *copy_guard(const struct site *site, bool is_return);
/* Takes $return away if the copy may not return it. */
void withhold_result(const struct function_copy *copy, cvariable_list *variables);

/* `guard` holds statements to run first. */
void add_handover_site(struct arena *arena, struct site *part, const struct handover *handover,
                       struct event event, const char *guard);
