/* Removes needless locking and sending.
 *
 * Lowering tests the lock before every use of a global, and ends every path by sending output and unlocking.
 * A forward data-flow analysis finds where those steps are not needed. So a hit that a filter rejects does
 * not touch a slot at all. */
#include "compiler/ir/passes.h"

/* The facts that may hold at a point of the graph. The first two equal the ENDING_ bits. */
enum {
    MAY_HAVE_OUTPUT = ENDING_SENDS,
    MAY_HOLD_LOCK = ENDING_UNLOCKS,
    MAY_LACK_LOCK = 4
};

static unsigned facts_after(const struct block *block, unsigned facts) {
    vector_each (instruction, &block->instructions) {
        if (instruction->opcode == IR_HOLDS_LOCK)
            facts = (facts & MAY_HAVE_OUTPUT) | MAY_HOLD_LOCK;
        else if (instruction->opcode == IR_ROUTINE &&
                 (routines[instruction->immediate].flags & ROUTINE_PRINTS))
            facts |= MAY_HAVE_OUTPUT;
    }
    return facts;
}

static void remove_markers(struct block *block) {
    size_t kept = 0;
    vector_each (instruction, &block->instructions)
        if (instruction->opcode != IR_HOLDS_LOCK)
            block->instructions.items[kept++] = *instruction;
    block->instructions.count = kept;
}

void trim_endings(struct arena *arena, struct ir_handler *handler) {
    unsigned *facts = arena_array(arena, unsigned, handler->blocks.count); /* at each block's end */
    for (bool changed = true; changed;) {
        changed = false;
        vector_each (item, &handler->blocks) {
            const struct block *block = *item;
            unsigned before = block == handler->entry     ? MAY_LACK_LOCK
                              : block == handler->overrun ? MAY_LACK_LOCK | MAY_HOLD_LOCK
                                                          : 0;
            vector_each (predecessor, &block->predecessors)
                before |= facts[(*predecessor)->index];
            unsigned after = facts_after(block, before);
            changed |= after != facts[block->index];
            facts[block->index] = after;
        }
    }
    vector_each (item, &handler->blocks) {
        struct block *block = *item;
        unsigned after = facts[block->index];
        if (block->tests_lock && !((after & MAY_HOLD_LOCK) && (after & MAY_LACK_LOCK)))
            make_jump(block, block->next[!(after & MAY_HOLD_LOCK)]);
        for (size_t edge = 0; edge < 2; edge++)
            if (block->next[edge] == handler->endings[ENDING_COUNT - 1])
                block->next[edge] = handler->endings[after & (MAY_HAVE_OUTPUT | MAY_HOLD_LOCK)];
        remove_markers(block);
    }
    order_blocks(arena, handler);
}
