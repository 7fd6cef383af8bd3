/* The interpreter. Registers are an array here, so their homes in the slot go unused. */
#include "runtime/interp/interp.h"

#include "compiler/ir/ir.h"
#include "runtime/lib/lib.h"
#include "runtime/lib/native.h"

#include <string.h>

struct run {
    const struct interpreter *interpreter;
    const struct ir_handler *handler;
    word slot, site;
    word *registers;
};

static word value_of(const struct run *run, struct operand operand) {
    switch (operand.kind) {
    case OPERAND_REGISTER:
        return run->registers[operand.value];
    case OPERAND_SLOT:
        return run->slot + (word)operand.value;
    case OPERAND_BUFFER:
        return run->slot + run->handler->buffers_offset + (word)operand.value;
    default:
        return (word)operand.value;
    }
}

static word call(const struct run *run, enum routine_id id, const word *arguments) {
    const struct interpreter *interpreter = run->interpreter;
    return routines[id].flags & ROUTINE_KERNEL_ONLY
               ? interpreter->kernel.call(interpreter->kernel.data, id, arguments)
               : call_routine(id, arguments);
}

static word execute(const struct run *run, const struct instruction *instruction) {
    word arguments[1 + MAX_OPERANDS] = {run->slot};
    word *values = arguments + 1;
    word loaded = 0;
    for (size_t i = 0; i < MAX_OPERANDS; i++)
        values[i] = value_of(run, instruction->operands[i]);

    switch (instruction->opcode) {
    case IR_MOVE:
        return values[0];
    case IR_COMPUTE:
    case IR_BRANCH:
        return (word)evaluate(instruction->operation, (int64_t)values[0], (int64_t)values[1]);
    case IR_LOAD:
        memcpy(&loaded, heap_at(values[0] + (word)instruction->immediate), instruction->size);
        return loaded;
    case IR_STORE:
        memcpy(heap_at(values[0] + (word)instruction->immediate), &values[1], instruction->size);
        return 0;
    case IR_REACH_STAGE:
        *HEAP(uint8_t, values[0]) = true;
        return 0;
    case IR_STABLE:
        if (values[0])
            HEAP(struct string, values[0])->length = 0;
        return call(run, (enum routine_id)instruction->immediate, arguments);
    case IR_READ:
        values[1] = instruction->size;
        return call(run, (enum routine_id)instruction->immediate, arguments);
    case IR_ROUTINE:
        return call(run, (enum routine_id)instruction->immediate, arguments);
    case IR_SITE:
        return run->site;
    case IR_CONTEXT:
        return run->interpreter->context[instruction->immediate];
    default: /* jumps have no value */
        return 0;
    }
}

/* Returns the next block, or NULL at the end. */
static const struct block *run_block(const struct run *run, const struct block *block) {
    word result = 0;
    vector_each (instruction, &block->instructions)
        result = run->registers[instruction->result] = execute(run, instruction);

    const struct instruction *last = &vector_last(&block->instructions);
    if (last->opcode != IR_READ)
        return block->next[last->opcode == IR_BRANCH && !result];
    run->registers[last->result] = HEAP(struct slot, run->slot)->result;
    return block->next[result != 0];
}

void interpret(const struct interpreter *interpreter, const struct ir_handler *handler, unsigned site) {
    struct arena scratch = {0};
    const struct run run = {interpreter, handler, interpreter->program->interpreter_slot, site,
                            arena_array(&scratch, word, handler->register_count + 1)};
    for (const struct block *block = handler->entry; block;)
        block = run_block(&run, block);
    arena_free(&scratch);
}
