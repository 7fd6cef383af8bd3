/* Constant and copy propagation, jump threading, and removal of dead code. */
#include "compiler/ir/passes.h"

enum {
    ROUNDS = 2,
    LONGEST_THREAD = 16
};

/* What is known of a register within a block and the chain of single predecessors above it. */
struct knowledge {
    const struct block *block;
    struct operand value;
    unsigned source_version; /* of the register that it copies */
    unsigned version;
    unsigned definitions;
    struct operand only_value; /* if its only definition is a constant */
};

static struct operand known_value(const struct knowledge *known, const struct block *chain,
                                  struct operand operand) {
    if (operand.kind != OPERAND_REGISTER)
        return operand;
    const struct knowledge *own = &known[operand.value];
    if (own->definitions == 1 && own->only_value.kind)
        return own->only_value;
    bool holds = own->block == chain && (own->value.kind != OPERAND_REGISTER ||
                                         known[own->value.value].version == own->source_version);
    return holds ? own->value : operand;
}

/* If a branch tests the result of the comparison just before it, this makes the branch do the comparison
 * itself. */
static void fuse_comparison(const struct block *block, struct instruction *branch) {
    const struct instruction *test = branch - 1;
    if (branch == block->instructions.items || test->opcode != IR_COMPUTE ||
        !is_comparison(test->operation) || branch->operation > NOT_EQUAL)
        return;
    for (size_t i = 0; i < 2; i++)
        if (test->operands[i].kind == OPERAND_REGISTER && test->operands[i].value == test->result)
            return;
    bool tests_result =
        branch->operands[0].kind == OPERAND_REGISTER && branch->operands[0].value == test->result;
    if (tests_result && branch->operands[1].kind == OPERAND_CONSTANT && !branch->operands[1].value)
        *branch = (struct instruction){.opcode = IR_BRANCH,
                                       .operation = branch->operation == EQUAL ? opposite(test->operation)
                                                                               : test->operation,
                                       .operands = {test->operands[0], test->operands[1]}};
}

static void fold_instruction(struct block *block, struct instruction *instruction) {
    if (instruction->opcode == IR_BRANCH)
        fuse_comparison(block, instruction);
    if (instruction->opcode != IR_COMPUTE && instruction->opcode != IR_BRANCH)
        return;
    struct operand folded = fold(instruction->operation, instruction->operands[0], instruction->operands[1]);
    if (instruction->opcode == IR_BRANCH && (folded.kind || block->next[0] == block->next[1]))
        make_jump(block, block->next[!folded.value]);
    else if (folded.kind)
        *instruction =
            (struct instruction){.opcode = IR_MOVE, .result = instruction->result, .operands = {folded}};
}

/* If the block jumps to a block that only branches, and the branch's outcome is known here, this jumps
 * straight to that outcome. */
static void thread_known_branch(const struct knowledge *known, const struct block *chain,
                                struct block *block) {
    for (int hops = 0; hops < LONGEST_THREAD && vector_last(&block->instructions).opcode == IR_JUMP; hops++) {
        const struct block *target = block->next[0];
        const struct instruction *branch = target->instructions.items;
        if (branch->opcode != IR_BRANCH)
            return;
        struct operand outcome = fold(branch->operation, known_value(known, chain, branch->operands[0]),
                                      known_value(known, chain, branch->operands[1]));
        if (!outcome.kind)
            return;
        block->next[0] = target->next[!outcome.value];
    }
}

static void count_definitions(const struct ir_handler *handler, struct knowledge *known) {
    vector_each (block, &handler->blocks)
        vector_each (instruction, &(*block)->instructions) {
            known[instruction->result].definitions++;
            if (instruction->opcode == IR_MOVE && instruction->operands[0].kind != OPERAND_REGISTER)
                known[instruction->result].only_value = instruction->operands[0];
        }
}

static void propagate(struct arena *scratch, struct ir_handler *handler, bool may_reshape) {
    struct knowledge *known = arena_array(scratch, struct knowledge, handler->register_count + 1);
    count_definitions(handler, known);
    const struct block *chain = NULL;
    for (size_t i = 0; i < handler->blocks.count; i++) {
        struct block *block = handler->blocks.items[i];
        if (!i || block->predecessors.count != 1 ||
            block->predecessors.items[0] != handler->blocks.items[i - 1])
            chain = block;
        vector_each (instruction, &block->instructions) {
            for (size_t k = 0; k < MAX_OPERANDS; k++)
                instruction->operands[k] = known_value(known, chain, instruction->operands[k]);
            if (may_reshape)
                fold_instruction(block, instruction);
            struct knowledge *own = &known[instruction->result];
            struct operand source = instruction->operands[0];
            own->source_version = source.kind == OPERAND_REGISTER ? known[source.value].version : 0;
            own->version++;
            own->block = instruction->opcode == IR_MOVE ? chain : NULL;
            own->value = source;
        }
        if (may_reshape)
            thread_known_branch(known, chain, block);
    }
}

static void skip_empty_blocks(struct ir_handler *handler) {
    for (size_t i = handler->blocks.count; i-- > 0;) {
        struct block *block = handler->blocks.items[i];
        for (size_t edge = 0; edge < 2 && block->next[edge]; edge++)
            for (int hops = 0;
                 hops < LONGEST_THREAD && block->next[edge]->instructions.items[0].opcode == IR_JUMP; hops++)
                block->next[edge] = block->next[edge]->next[0];
    }
}

static void merge_chains(struct arena *arena, struct ir_handler *handler) {
    vector_each (item, &handler->blocks) {
        struct block *block = *item;
        while (block->instructions.count && vector_last(&block->instructions).opcode == IR_JUMP) {
            struct block *next = block->next[0];
            if (next == block || next->predecessors.count != 1 ||
                block->instructions.count + next->instructions.count > LONGEST_BLOCK)
                break;
            block->instructions.count--;
            vector_each (instruction, &next->instructions)
                vector_push(arena, &block->instructions, *instruction);
            block->next[0] = next->next[0];
            block->next[1] = next->next[1];
            next->instructions.count = 0;
        }
    }
}

static void remove_dead_code(struct arena *scratch, struct ir_handler *handler) {
    const struct block **live_in = arena_array(scratch, const struct block *, handler->register_count + 1);
    vector_each (item, &handler->blocks) {
        struct block *block = *item;
        for (size_t edge = 0; edge < 2 && block->next[edge]; edge++)
            vector_each (number, &block->next[edge]->live_in)
                live_in[*number] = block;
        struct instruction *kept = block->instructions.items + block->instructions.count;
        for (size_t i = block->instructions.count; i-- > 0;) {
            struct instruction instruction = block->instructions.items[i];
            if (live_in[instruction.result] != block && is_removable(&instruction))
                continue;
            live_in[instruction.result] = NULL;
            for (size_t k = 0; k < MAX_OPERANDS; k++)
                if (instruction.operands[k].kind == OPERAND_REGISTER)
                    live_in[instruction.operands[k].value] = block;
            *--kept = instruction;
        }
        size_t removed = (size_t)(kept - block->instructions.items);
        block->instructions.items = kept;
        block->instructions.count -= removed;
        block->instructions.capacity -= removed;
    }
}

void forward_copies(struct arena *arena, struct ir_handler *handler) {
    struct arena scratch = {0};
    propagate(&scratch, handler, false);
    find_liveness(arena, handler);
    remove_dead_code(&scratch, handler);
    arena_free(&scratch);
}

void simplify(struct arena *arena, struct ir_handler *handler, bool may_merge) {
    struct arena scratch = {0};
    for (int round = 0; round < (may_merge ? ROUNDS : 1); round++) {
        order_blocks(arena, handler);
        if (may_merge) {
            merge_chains(arena, handler);
            order_blocks(arena, handler);
        }
        skip_empty_blocks(handler);
        order_blocks(arena, handler);
        propagate(&scratch, handler, true);
        order_blocks(arena, handler);
        find_liveness(arena, handler);
        remove_dead_code(&scratch, handler);
        skip_empty_blocks(handler);
    }
    order_blocks(arena, handler);
    arena_free(&scratch);
}
