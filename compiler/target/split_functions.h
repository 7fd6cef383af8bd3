/* Analyzes the functions that GCC has split in two.
 *
 * The "head" keeps the name `f` and the first lines, and the "part", `f.part.0`, has the rest. A caller that
 * has inlined the head enters the part directly. Every other call starts in the head, which may pass it on to
 * the part by a jump or a call: a "handover". Only the machine code tells where the handovers are, and what
 * the part takes and returns. */
#pragma once

#include "compiler/arch/decoder.h"
#include "compiler/target/architecture.h"
#include "compiler/target/kernel_code.h"

/* A jump or call to the start of a part that continues a call in progress, and does not begin a new one. */
struct handover {
    uint64_t address;
    bool is_call;
    int64_t condition; /* as in struct cursor */
};

typedef VECTOR(struct handover) handover_list;

struct function_part {
    const char *symbol;
    uint64_t address;
    handover_list handovers;
    /* For each argument that the whole function gets in a register: a script expression for its value at the
     * start of the part, or NULL if that is not known. */
    const char *arguments[ARGUMENT_REGISTERS];
    bool returns_result; /* the part is known to return the whole function's result */
};

/* All of an image's code for one name in the source. The pieces are its heads, parts, clones and cold
 * fragments. */
struct split_function {
    VECTOR(struct function_code) pieces;
    VECTOR(struct function_part) parts;
    const char *obstacle; /* why calls cannot be told from handovers, or NULL */
    bool is_analyzed;
};

/* Finds the split function to which the symbol at that address belongs. Returns NULL if it is not split. */
const struct split_function *find_split_function(struct image *image, const char *symbol, uint64_t address);

/* Finds the jumps of a loop that starts at a function's first instruction. Like handovers, they are not new
 * calls. */
handover_list find_jumps_to_start(struct arena *arena, const struct function_code *code);

/* Fills in the parts, or the obstacle, from the code of the pieces. */
void find_handovers(struct arena *arena, struct split_function *function);
/* Fills in those of the part's arguments that can be traced from the head's start to a handover. */
void trace_arguments(struct arena *arena, const struct split_function *function,
                     const struct function_code *head, struct function_part *part);

/* Decodes the instruction at the cursor's `next`, in whichever piece holds it. */
bool advance_in_pieces(const struct split_function *function, struct cursor *cursor);
