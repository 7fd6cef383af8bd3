/* Analyzes a handler's graph: the order of its blocks, its loops, its regions and the liveness of its
 * registers. */
#include "compiler/ir/passes.h"

void make_jump(struct block *block, struct block *target) {
    vector_last(&block->instructions) = (struct instruction){.opcode = IR_JUMP};
    block->next[0] = target;
    block->next[1] = NULL;
    block->tests_lock = false;
}

/* Appends the blocks that `root` reaches to `order`, in postorder, and returns whether it found a loop. It
 * does not recurse, because a long script makes a long chain of blocks. While a block is open, its `index`
 * counts the successors that are left. next[1] is visited first, so that next[0] follows the block in reverse
 * postorder. */
static bool add_postorder(struct arena *arena, struct ir_handler *handler, struct block *root,
                          block_list *order) {
    enum {
        CLOSED = 3
    };
    block_list open = {0};
    bool found_loop = false;
    for (struct block *block = root; block || open.count;) {
        if (block && block->visit != handler->visits) {
            block->visit = handler->visits;
            block->index = 2;
            block->is_loop_head = false;
            vector_push(arena, &open, block);
        } else if (block && block->index != CLOSED) {
            found_loop = block->is_loop_head = true;
        }
        if (!open.count)
            break;
        struct block *top = vector_last(&open);
        block = top->index ? top->next[--top->index] : NULL;
        if (!block && !top->index) {
            top->index = CLOSED;
            vector_push(arena, order, top);
            open.count--;
        }
    }
    return found_loop;
}

void order_blocks(struct arena *arena, struct ir_handler *handler) {
    block_list *blocks = &handler->blocks;
    blocks->count = 0;
    handler->visits++;
    if (add_postorder(arena, handler, handler->entry, blocks)) {
        /* A handler with a loop needs the overrun block. Search again, so that this block and what it reaches
         * come last. */
        blocks->count = 0;
        handler->visits++;
        add_postorder(arena, handler, handler->overrun, blocks);
        add_postorder(arena, handler, handler->entry, blocks);
        handler->overrun->is_loop_head = true;
    }
    for (size_t low = 0, high = blocks->count - 1; low < high; low++, high--) {
        struct block *swapped = blocks->items[low];
        blocks->items[low] = blocks->items[high];
        blocks->items[high] = swapped;
    }
    number_blocks(arena, handler);
}

void number_blocks(struct arena *arena, struct ir_handler *handler) {
    block_list *blocks = &handler->blocks;
    vector_each (block, blocks)
        (*block)->predecessors.count = 0;
    for (unsigned i = 0; i < blocks->count; i++) {
        struct block *block = blocks->items[i];
        block->index = i;
        for (size_t edge = 0; edge < 2 && block->next[edge]; edge++)
            vector_push(arena, &block->next[edge]->predecessors, block);
    }
}

void divide_regions(struct ir_handler *handler) {
    size_t straight_size = 0;
    size_t region_size = LARGEST_REGION;
    handler->region_count = 1;
    vector_each (item, &handler->blocks) {
        struct block *block = *item;
        bool in_machine = block->is_loop_head || straight_size > LARGEST_REGION;
        vector_each (predecessor, &block->predecessors)
            in_machine = in_machine || (*predecessor)->region;
        if (in_machine && region_size >= LARGEST_REGION) {
            handler->region_count++;
            region_size = 0;
        }
        block->region = in_machine ? handler->region_count - 1 : 0;
        *(in_machine ? &region_size : &straight_size) += block->instructions.count;
    }
    handler->own_region_count = handler->region_count;
}

/* The first mention of a register in a block, which either reads the register or sets it. */
struct mention {
    struct block *block;
    bool is_use;
    unsigned next; /* 1 + the index of the same register's previous mention, or 0 */
};

/* Each register is followed backwards from its uses, so the cost is the total length of the live ranges. */
void find_liveness(struct arena *arena, struct ir_handler *handler) {
    struct arena scratch = {0};
    VECTOR(struct mention) mentions = {0};
    unsigned *latest = arena_array(&scratch, unsigned, handler->register_count + 1);
    vector_each (block, &handler->blocks) {
        (*block)->live_in.count = 0;
        vector_each (instruction, &(*block)->instructions) {
            for (size_t i = 0; i <= MAX_OPERANDS; i++) {
                bool is_use = i < MAX_OPERANDS;
                unsigned number = !is_use ? instruction->result
                                  : instruction->operands[i].kind == OPERAND_REGISTER
                                      ? (unsigned)instruction->operands[i].value
                                      : 0;
                if (!number || (latest[number] && mentions.items[latest[number] - 1].block == *block))
                    continue;
                vector_push(&scratch, &mentions, (struct mention){*block, is_use, latest[number]});
                latest[number] = (unsigned)mentions.count;
            }
        }
    }

    /* For each block, the last register whose liveness was decided there. */
    unsigned *settled = arena_array(&scratch, unsigned, handler->blocks.count);
    block_list pending = {0};
    for (unsigned number = 1; mentions.items && number <= handler->register_count; number++) {
        for (unsigned at = latest[number]; at; at = mentions.items[at - 1].next) {
            settled[mentions.items[at - 1].block->index] = number;
            if (mentions.items[at - 1].is_use)
                vector_push(&scratch, &pending, mentions.items[at - 1].block);
        }
        while (pending.count) {
            struct block *block = pending.items[--pending.count];
            vector_push(arena, &block->live_in, number);
            vector_each (predecessor, &block->predecessors)
                if (settled[(*predecessor)->index] != number) {
                    settled[(*predecessor)->index] = number;
                    vector_push(&scratch, &pending, *predecessor);
                }
        }
    }
    arena_free(&scratch);
}
