/* GCC may split a function `f` into a head, which keeps the name, and `f.part.0`. A caller that has inlined
 * the head enters the part directly; all others get there through the head. Only machine code tells where a
 * head hands its call over to the part, and what the part takes and returns. */
#pragma once

#include "compiler/arch/decoder.h"
#include "compiler/target/architecture.h"
#include "compiler/target/kernel_code.h"

/* A jump or a call by which a call under way goes on at the start of a part. */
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
    /* Where the part starts: for each register that passes an argument to the whole function, an expression
     * for that value, or NULL if it is not known to be anywhere. */
    const char *arguments[ARGUMENT_REGISTERS];
    bool returns_result; /* it is known to return that of the whole function */
};

/* All that one image has under one name in the source. */
struct split_function {
    VECTOR(struct function_code) pieces;
    VECTOR(struct function_part) parts;
    const char *obstacle; /* why calls cannot be told from handovers, or NULL */
    bool is_analyzed;
};

/* For the function that starts at the address and has that symbol. NULL unless it is split. */
const struct split_function *find_split_function(struct image *image, const char *symbol, uint64_t address);

/* A loop may start at a function's first instruction. Its jumps there are no calls either. */
handover_list find_jumps_to_start(struct arena *arena, const struct function_code *code);

/* Fills in the parts, or the obstacle, from the code of the pieces. */
void find_handovers(struct arena *arena, struct split_function *function);
/* Fills in the part's arguments as far as a head's handover proves them. */
void trace_arguments(struct arena *arena, const struct split_function *function,
                     const struct function_code *head, struct function_part *part);

/* Decodes the instruction at the cursor's `next`, in whichever piece holds it. */
bool advance_in_pieces(const struct split_function *function, struct cursor *cursor);
