/* Removes needless IR_REACH_STAGE instructions (compiler/abi/watched_probe.h).
 *
 * Lowering emits one at every statement that reaches a stage. This pass keeps only those that tell something
 * new, so that most hits run just one. */
#include "compiler/ir/passes.h"

#include <sys/param.h>

/* Stages count from 1 here, so that 0 stands for none. */
static unsigned stage_of(const struct instruction *instruction) {
    return instruction->opcode == IR_REACH_STAGE ? (unsigned)instruction->immediate + 1 : 0;
}

/* Whether the instruction reports that the hit failed or was skipped. The user then knows that the probe has
 * fired. */
static bool is_reported(const struct instruction *instruction) {
    return instruction->opcode == IR_ROUTINE && (instruction->immediate == ROUTINE_report_fault ||
                                                 instruction->immediate == ROUTINE_tally_skipped);
}

/* Removes the block's IR_REACH_STAGE instructions for stages up to `*known`, and raises `*known` at each one
 * that it keeps. */
static void sweep(struct block *block, unsigned *known, bool goes_backwards) {
    size_t count = block->instructions.count, kept = 0;
    struct instruction *items = block->instructions.items;
    for (size_t i = 0; i < count; i++) {
        struct instruction instruction = items[goes_backwards ? count - 1 - i : i];
        if (stage_of(&instruction) && stage_of(&instruction) <= *known)
            continue;
        *known =
            MAX(*known, goes_backwards && is_reported(&instruction) ? HIT_FIRED + 1 : stage_of(&instruction));
        items[goes_backwards ? count - 1 - kept : kept] = instruction;
        kept++;
    }
    block->instructions.items += goes_backwards ? count - kept : 0;
    block->instructions.capacity -= goes_backwards ? count - kept : 0;
    block->instructions.count = kept;
}

/* Makes one pass forwards and one backwards. A loop's back edge involves a block that the pass has not seen
 * yet, and nothing is assumed about that block. */
void trim_stages(struct arena *arena, struct ir_handler *handler) {
    unsigned *reached = arena_array(arena, unsigned, handler->blocks.count); /* at each block's end */
    vector_each (item, &handler->blocks) {
        struct block *block = *item;
        unsigned known = block->predecessors.count ? HIT_STAGE_COUNT : 0;
        vector_each (predecessor, &block->predecessors)
            known = MIN(known, reached[(*predecessor)->index]);
        sweep(block, &known, false);
        reached[block->index] = known;
    }
    unsigned *to_come = arena_array(arena, unsigned, handler->blocks.count); /* from each block's start */
    for (size_t i = handler->blocks.count; i-- > 0;) {
        struct block *block = handler->blocks.items[i];
        unsigned known = block->next[0] ? HIT_STAGE_COUNT : 0;
        for (size_t edge = 0; edge < 2 && block->next[edge]; edge++)
            known = MIN(known, to_come[block->next[edge]->index]);
        sweep(block, &known, true);
        to_come[i] = known;
    }
}
