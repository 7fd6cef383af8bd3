/* Defers a hit that has interrupted the owner of its lock. The hit cannot wait, so the owner runs the rest of
 * the hit before it unlocks (compiler/abi/locks.h).
 *
 * All the code that follows the taking of the lock is copied into further regions of the state machine, which
 * any BPF program can run on the hit's slot. By then the interrupt has returned, and its context is gone. So
 * before the hit is deferred, it "captures" every value that the copy needs from the context or from kernel
 * memory. That is impossible if an address depends on a locked global or on a branch, and such hits are
 * skipped instead. */
#include "compiler/ir/passes.h"

enum {
    LONGEST_ADDRESS_CHAIN = 64,
    /* A register that occurs in both the original and the copy needs a home of its own for all the code
     * between the two. A slot has room for some 4,000 homes. */
    MOST_COPIED_REGISTERS = 3000,
};

/* The registers that keep the result of a captured instruction, and whether its read failed. */
struct capture {
    unsigned value, has_failed;
};

struct definition {
    const struct instruction *instruction; /* the last one that sets the register */
    unsigned count, count_after_lock;
    struct capture capture;
};

struct deferring {
    struct arena *arena;
    struct ir_handler *handler;
    block_list locking;             /* the blocks that end by testing whether they got the lock */
    struct block **copies;          /* by block index; NULL unless the block can run with the lock held */
    struct definition *definitions; /* by register */
    VECTOR(struct early_step {
        struct instruction instruction;
        unsigned has_failed; /* a register, if the instruction is a read */
    }) captures;
    bool is_impossible;
};

static bool takes_lock(const struct block *block) {
    vector_each (instruction, &block->instructions)
        if (instruction->opcode == IR_ROUTINE &&
            (instruction->immediate == ROUTINE_lock_acquire ||
             instruction->immediate == ROUTINE_shard_claim || instruction->immediate == ROUTINE_gate_pass))
            return true;
    return false;
}

static struct block *new_block_in(struct deferring *deferring, unsigned region) {
    struct block *block = arena_new(deferring->arena, struct block);
    block->region = region;
    return block;
}

/* Gives each block that can run with the lock held an empty copy. Returns how many instructions they have. */
static size_t find_locked_blocks(struct deferring *deferring) {
    block_list pending = {0};
    size_t size = 0;
    vector_each (block, &deferring->locking)
        vector_push(deferring->arena, &pending, (*block)->next[0]);
    while (pending.count) {
        struct block *block = pending.items[--pending.count];
        if (deferring->copies[block->index])
            continue;
        deferring->copies[block->index] = new_block_in(deferring, 0);
        size += block->instructions.count;
        for (size_t edge = 0; edge < 2 && block->next[edge]; edge++)
            vector_push(deferring->arena, &pending, block->next[edge]);
    }
    return size;
}

static void find_definitions(struct deferring *deferring) {
    vector_each (block, &deferring->handler->blocks)
        vector_each (instruction, &(*block)->instructions) {
            struct definition *definition = &deferring->definitions[instruction->result];
            definition->instruction = instruction;
            definition->count++;
            definition->count_after_lock += deferring->copies[(*block)->index] != NULL;
        }
}

static bool reads_context(const struct instruction *instruction) {
    return instruction->opcode >= IR_STABLE && instruction->opcode <= IR_KERNEL_STACK;
}

/* Reads of user memory need no capture. That memory is the interrupted task's, and the task has not run in
 * the meantime. */
static bool reads_kernel_memory(const struct instruction *instruction) {
    int64_t id = instruction->immediate;
    return (instruction->opcode == IR_READ || instruction->opcode == IR_ROUTINE) &&
           (id == ROUTINE_read_kernel || id == ROUTINE_read_kernel_string ||
            id == ROUTINE_read_kernel_quoted || id == ROUTINE_format_memory);
}

static struct capture capture(struct deferring *deferring, const struct instruction *instruction,
                              unsigned depth);

static struct operand early_operand(struct deferring *deferring, struct operand operand, unsigned depth) {
    const struct definition *definition =
        operand.kind == OPERAND_REGISTER ? &deferring->definitions[operand.value] : NULL;
    if (!definition || !definition->count_after_lock)
        return operand;
    deferring->is_impossible |= definition->count > 1 || depth > LONGEST_ADDRESS_CHAIN;
    return deferring->is_impossible
               ? operand
               : in_register(capture(deferring, definition->instruction, depth + 1).value);
}

/* Adds the instruction, and those that compute its operands, to the steps that run before the hit is
 * deferred. If one read fails, a read that depends on it uses a wrong address, which does no harm. */
static struct capture capture(struct deferring *deferring, const struct instruction *instruction,
                              unsigned depth) {
    struct definition *definition = &deferring->definitions[instruction->result];
    if (definition->count == 1 && definition->capture.value)
        return definition->capture;
    deferring->is_impossible |= !reads_context(instruction) && instruction->opcode != IR_READ &&
                                instruction->opcode != IR_MOVE && instruction->opcode != IR_COMPUTE;
    struct early_step step = {.instruction = *instruction};
    for (size_t i = 0; i < MAX_OPERANDS; i++)
        step.instruction.operands[i] = early_operand(deferring, instruction->operands[i], depth);
    step.instruction.result = ++deferring->handler->register_count;
    step.has_failed = instruction->opcode == IR_READ ? ++deferring->handler->register_count : 0;
    vector_push(deferring->arena, &deferring->captures, step);
    return definition->capture = (struct capture){step.instruction.result, step.has_failed};
}

static struct instruction move_of(unsigned result, struct operand value) {
    return (struct instruction){.opcode = IR_MOVE, .result = result, .operands = {value}};
}

static struct instruction branch_if_equal(struct operand a, int64_t b) {
    return (struct instruction){.opcode = IR_BRANCH, .operation = EQUAL, .operands = {a, constant(b)}};
}

static void fill_copy(struct deferring *deferring, const struct block *block, struct block *copy) {
    for (size_t edge = 0; edge < 2 && block->next[edge]; edge++)
        copy->next[edge] = deferring->copies[block->next[edge]->index];
    copy->is_loop_head = block->is_loop_head;
    vector_each (instruction, &block->instructions) {
        if (!reads_context(instruction) && !reads_kernel_memory(instruction)) {
            vector_push(deferring->arena, &copy->instructions, *instruction);
            continue;
        }
        struct capture captured = capture(deferring, instruction, 0);
        vector_push(deferring->arena, &copy->instructions,
                    move_of(instruction->result, in_register(captured.value)));
        if (captured.has_failed)
            vector_push(deferring->arena, &copy->instructions,
                        branch_if_equal(in_register(captured.has_failed), false));
    }
}

/* Ends the last block of the list with `last`, and appends a new block as its next[0]. Returns the block that
 * it ended. */
static struct block *go_on(struct deferring *deferring, block_list *blocks, struct instruction last) {
    struct block *block = vector_last(blocks);
    vector_push(deferring->arena, &block->instructions, last);
    block->next[0] = new_block_in(deferring, block->region);
    vector_push(deferring->arena, blocks, block->next[0]);
    return block;
}

static void append(struct deferring *deferring, block_list *blocks, struct instruction instruction) {
    if (vector_last(blocks)->instructions.count >= LONGEST_BLOCK)
        go_on(deferring, blocks, (struct instruction){.opcode = IR_JUMP});
    vector_push(deferring->arena, &vector_last(blocks)->instructions, instruction);
}

static void append_early_step(struct deferring *deferring, block_list *blocks,
                              const struct early_step *step) {
    if (!step->has_failed) {
        append(deferring, blocks, step->instruction);
        return;
    }
    struct instruction read = step->instruction;
    read.result = ++deferring->handler->register_count;
    append(deferring, blocks, move_of(step->instruction.result, constant(0)));
    append(deferring, blocks, move_of(step->has_failed, constant(true)));
    struct block *reading = go_on(deferring, blocks, read);
    append(deferring, blocks, move_of(step->instruction.result, in_register(read.result)));
    append(deferring, blocks, move_of(step->has_failed, constant(false)));
    go_on(deferring, blocks, (struct instruction){.opcode = IR_JUMP});
    reading->next[1] = vector_last(blocks);
}

/* Inserts the code that captures values and defers the hit. It goes on the edge from `locking`, when that
 * fails to get the lock, to the block that skips the hit. */
static void append_deferring(struct deferring *deferring, block_list *blocks, struct block *locking) {
    struct block *skip = locking->next[1];
    vector_push(deferring->arena, blocks, locking->next[1] = new_block_in(deferring, locking->region));
    struct instruction cause = {
        .opcode = IR_LOAD,
        .size = sizeof(word),
        .result = ++deferring->handler->register_count,
        .operands = {{.kind = OPERAND_SLOT, .value = offsetof(struct slot, skip_cause)}}};
    append(deferring, blocks, cause);
    go_on(deferring, blocks, branch_if_equal(in_register(cause.result), LOSS_LOCK_NESTED))->next[1] = skip;
    vector_each (step, &deferring->captures)
        append_early_step(deferring, blocks, step);
    append(deferring, blocks, (struct instruction){.opcode = IR_DEFER});
    vector_last(blocks)->next[0] = deferring->copies[locking->next[0]->index];
}

static void append_copies(struct deferring *deferring, block_list *blocks) {
    struct ir_handler *handler = deferring->handler;
    size_t region_size = LARGEST_REGION;
    for (size_t i = 0; i < handler->blocks.count; i++) {
        struct block *copy = deferring->copies[i];
        if (!copy)
            continue;
        if (region_size >= LARGEST_REGION) {
            handler->region_count++;
            region_size = 0;
        }
        copy->region = handler->region_count - 1;
        region_size += copy->instructions.count;
        vector_push(deferring->arena, blocks, copy);
    }
}

/* Code in the state machine cannot read the context. So if the lock is taken there, no capture may need the
 * context. */
static bool can_capture_at(const struct deferring *deferring, const struct block *locking) {
    vector_each (step, &deferring->captures)
        if (locking->region && reads_context(&step->instruction))
            return false;
    return true;
}

bool add_deferral(struct arena *arena, struct ir_handler *handler, size_t *room) {
    struct deferring deferring = {
        .arena = arena,
        .handler = handler,
        .copies = arena_array(arena, struct block *, handler->blocks.count),
    };
    vector_each (block, &handler->blocks)
        if (takes_lock(*block))
            vector_push(arena, &deferring.locking, *block);
    size_t size = find_locked_blocks(&deferring);
    if (!size || size > *room)
        return false;
    deferring.definitions = arena_array(arena, struct definition, handler->register_count + 1);
    find_definitions(&deferring);
    size_t copied_registers = 0;
    for (unsigned number = 1; number <= handler->register_count; number++)
        copied_registers += deferring.definitions[number].count_after_lock != 0;
    if (copied_registers > MOST_COPIED_REGISTERS)
        return false;
    vector_each (block, &handler->blocks)
        if (deferring.copies[(*block)->index])
            fill_copy(&deferring, *block, deferring.copies[(*block)->index]);
    vector_each (block, &deferring.locking)
        deferring.is_impossible |= !can_capture_at(&deferring, *block);
    if (deferring.is_impossible || deferring.locking.count * deferring.captures.count > LARGEST_REGION / 4)
        return false;

    block_list blocks = {0};
    vector_each (block, &handler->blocks) {
        vector_push(arena, &blocks, *block);
        if (takes_lock(*block))
            append_deferring(&deferring, &blocks, *block);
    }
    append_copies(&deferring, &blocks);
    handler->blocks = blocks;
    number_blocks(arena, handler);
    *room -= size;
    return true;
}
