/* Evaluates only once each value that is constant during a hit, such as tid() and execname().
 *
 * The evaluation goes in the nearest block that dominates all uses of the value. That block must be outside
 * the state machine, whose code cannot read the context. */
#include "compiler/ir/passes.h"

#include <string.h>

struct shared_value {
    struct instruction instruction; /* its result is the register that holds the value */
    block_list uses;
};

/* Both arrays are indexed by a block's index. */
struct dominators {
    struct block **immediate;
    unsigned *climbed; /* the last search that passed the block */
    unsigned search;
};

/* Returns the nearest block that dominates all these blocks, ignoring those that have no dominator yet. A
 * search passes no block twice, or a long script would take quadratic time. */
static struct block *common_dominator(struct dominators *dominators, const block_list *blocks) {
    struct block *top = NULL;
    dominators->search++;
    vector_each (item, blocks) {
        struct block *block = *item;
        if (!dominators->immediate[block->index])
            continue;
        top = top ? top : block;
        while (block != top && dominators->climbed[block->index] != dominators->search) {
            struct block **later = block->index > top->index ? &block : &top;
            dominators->climbed[(*later)->index] = dominators->search;
            *later = dominators->immediate[(*later)->index];
        }
    }
    return top;
}

/* The iterative algorithm of Cooper, Harvey and Kennedy. The overrun block has no dominator. */
static struct dominators find_dominators(struct arena *arena, const struct ir_handler *handler) {
    struct dominators dominators = {.immediate = arena_array(arena, struct block *, handler->blocks.count),
                                    .climbed = arena_array(arena, unsigned, handler->blocks.count)};
    dominators.immediate[0] = handler->entry;
    for (bool changed = true; changed;) {
        changed = false;
        for (size_t i = 1; i < handler->blocks.count; i++) {
            struct block *dominator = common_dominator(&dominators, &handler->blocks.items[i]->predecessors);
            changed |= dominator != dominators.immediate[i];
            dominators.immediate[i] = dominator;
        }
    }
    return dominators;
}

static bool is_shared(const struct instruction *instruction, const struct block *block) {
    bool is_a_load = instruction->opcode >= IR_CONTEXT && instruction->opcode <= IR_FAULTS_TO_PASS;
    return instruction->opcode >= IR_STABLE && instruction->opcode <= IR_KERNEL_STACK &&
           (block->region || !is_a_load);
}

static bool is_same_value(const struct instruction *a, const struct instruction *b) {
    return a->opcode == b->opcode && a->immediate == b->immediate;
}

static void insert_before_first_use(struct arena *arena, const struct shared_value *value,
                                    struct block *block) {
    size_t at = 0;
    for (; at + 1 < block->instructions.count; at++) {
        const struct instruction *instruction = &block->instructions.items[at];
        if (instruction->operands[0].kind == OPERAND_REGISTER &&
            instruction->operands[0].value == value->instruction.result)
            break;
    }
    vector_push(arena, &block->instructions, value->instruction);
    struct instruction *items = block->instructions.items;
    memmove(items + at + 1, items + at, (block->instructions.count - 1 - at) * sizeof *items);
    items[at] = value->instruction;
}

void share_stable_values(struct arena *arena, struct ir_handler *handler) {
    struct dominators dominators = find_dominators(arena, handler);
    VECTOR(struct shared_value) values = {0};
    vector_each (block, &handler->blocks)
        vector_each (instruction, &(*block)->instructions) {
            if (!is_shared(instruction, *block))
                continue;
            size_t at = 0;
            while (at < values.count && !is_same_value(&values.items[at].instruction, instruction))
                at++;
            if (at == values.count) {
                vector_push(arena, &values, (struct shared_value){.instruction = *instruction});
                values.items[at].instruction.result = ++handler->register_count;
            }
            struct shared_value *value = &values.items[at];
            vector_push(arena, &value->uses, *block);
            unsigned result = instruction->result ? instruction->result : ++handler->register_count;
            *instruction = (struct instruction){
                .opcode = IR_MOVE, .result = result, .operands = {in_register(value->instruction.result)}};
        }
    vector_each (value, &values) {
        struct block *block = common_dominator(&dominators, &value->uses);
        while (block->region)
            block = dominators.immediate[block->index];
        insert_before_first_use(arena, value, block);
    }
}
