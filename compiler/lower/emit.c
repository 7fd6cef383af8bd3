/* Adds instructions and blocks, folding what is constant. */
#include "compiler/ir/passes.h"
#include "compiler/lower/lowering.h"

#include <sys/param.h>

enum {
    MOST_REGISTERS = 2000000
};

unsigned new_register(struct lowering *lowering) {
    if (lowering->ir->register_count == MOST_REGISTERS)
        refuse(lowering, lowering->source->function->location,
               "this handler is too large, with the functions that it calls");
    note_register(lowering);
    return ++lowering->ir->register_count;
}

struct block *new_block(struct lowering *lowering) {
    return arena_new(lowering->arena, struct block);
}

void emit(struct lowering *lowering, struct instruction instruction) {
    if (lowering->block && lowering->block->instructions.count >= LONGEST_BLOCK)
        continue_at(lowering, new_block(lowering));
    if (lowering->block)
        vector_push(lowering->arena, &lowering->block->instructions, instruction);
}

struct operand emit_value(struct lowering *lowering, struct instruction instruction) {
    instruction.result = new_register(lowering);
    emit(lowering, instruction);
    return in_register(instruction.result);
}

void move(struct lowering *lowering, unsigned to, struct operand value) {
    if (value.kind != OPERAND_REGISTER || value.value != to)
        emit(lowering, (struct instruction){.opcode = IR_MOVE, .result = to, .operands = {value}});
}

struct operand copy(struct lowering *lowering, struct operand value) {
    return value.kind == OPERAND_REGISTER
               ? emit_value(lowering, (struct instruction){.opcode = IR_MOVE, .operands = {value}})
               : value;
}

struct operand compute(struct lowering *lowering, enum operation operation, struct operand a,
                       struct operand b) {
    struct operand folded = fold(operation, a, b);
    return folded.kind
               ? folded
               : emit_value(lowering, (struct instruction){
                                          .opcode = IR_COMPUTE, .operation = operation, .operands = {a, b}});
}

struct operand add(struct lowering *lowering, struct operand a, int64_t b) {
    return compute(lowering, ADD, a, constant(b));
}

/* Makes a load or a store. BPF has only 16 bits for its offset, so a larger offset is added to the base
 * first. */
static struct instruction access_at(struct lowering *lowering, enum opcode opcode, unsigned size,
                                    struct operand base, size_t offset) {
    bool is_near = offset < INT16_MAX - sizeof(word);
    return (struct instruction){.opcode = opcode,
                                .size = size,
                                .immediate = is_near ? (int64_t)offset : 0,
                                .operands = {is_near ? base : add(lowering, base, (int64_t)offset)}};
}

struct operand load(struct lowering *lowering, struct operand base, size_t offset) {
    return emit_value(lowering, access_at(lowering, IR_LOAD, sizeof(word), base, offset));
}

struct operand load_u32(struct lowering *lowering, struct operand base, size_t offset) {
    return emit_value(lowering, access_at(lowering, IR_LOAD, sizeof(uint32_t), base, offset));
}

static void emit_store(struct lowering *lowering, struct instruction access, struct operand value) {
    access.operands[1] = value;
    emit(lowering, access);
}

void store(struct lowering *lowering, struct operand base, size_t offset, struct operand value) {
    emit_store(lowering, access_at(lowering, IR_STORE, sizeof(word), base, offset), value);
}

void store_u32(struct lowering *lowering, struct operand base, size_t offset, struct operand value) {
    emit_store(lowering, access_at(lowering, IR_STORE, sizeof(uint32_t), base, offset), value);
}

struct operand word_at(struct lowering *lowering, struct operand base, struct operand index) {
    return compute(lowering, ADD, compute(lowering, SHIFT_LEFT, index, constant(3)), base);
}

void increase(struct lowering *lowering, struct operand base, size_t offset, struct operand amount) {
    store(lowering, base, offset, compute(lowering, ADD, load(lowering, base, offset), amount));
}

void end_block(struct lowering *lowering, struct instruction last, struct block *first,
               struct block *second) {
    struct block *block = lowering->block;
    if (!block)
        return;
    vector_push(lowering->arena, &block->instructions, last);
    block->next[0] = first;
    block->next[1] = second;
    for (size_t edge = 0; edge < 2 && block->next[edge]; edge++)
        block->next[edge]->is_reached = true;
    lowering->block = NULL;
}

void jump(struct lowering *lowering, struct block *target) {
    end_block(lowering, (struct instruction){.opcode = IR_JUMP}, target, NULL);
}

void branch(struct lowering *lowering, enum operation comparison, struct operand a, struct operand b,
            struct block *yes, struct block *no) {
    struct operand known = fold(comparison, a, b);
    if (known.kind)
        jump(lowering, known.value ? yes : no);
    else
        end_block(lowering,
                  (struct instruction){.opcode = IR_BRANCH, .operation = comparison, .operands = {a, b}}, yes,
                  no);
}

void jump_if(struct lowering *lowering, enum operation comparison, struct operand a, struct operand b,
             struct block *target) {
    struct block *onward = new_block(lowering);
    branch(lowering, opposite(comparison), a, b, onward, target);
    continue_at(lowering, onward);
}

bool continue_at(struct lowering *lowering, struct block *block) {
    jump(lowering, block);
    lowering->block = block->is_reached ? block : NULL;
    return block->is_reached;
}

struct buffer new_buffer(struct lowering *lowering, size_t size) {
    struct buffer buffer = {.offset = lowering->buffers_top, .is_in_frame = lowering->in_frame};
    lowering->buffers_top += size;
    lowering->buffers_peak = MAX(lowering->buffers_peak, lowering->buffers_top);
    return buffer;
}

struct buffer new_string_buffer(struct lowering *lowering, unsigned capacity) {
    struct buffer buffer = new_buffer(lowering, STRING_SIZE(capacity));
    buffer.capacity = capacity;
    return buffer;
}

struct operand buffer_ref(struct lowering *lowering, struct buffer buffer) {
    struct operand base =
        buffer.is_in_frame ? in_register(lowering->frame) : (struct operand){.kind = OPERAND_BUFFER};
    struct operand ref = add(lowering, base, (int64_t)buffer.offset);
    return buffer.offset ? ref : copy(lowering, ref); /* the frame register changes in a call */
}

struct operand sink_at(struct lowering *lowering, struct operand ref, unsigned capacity) {
    return add(lowering, ref, (int64_t)SINK(0, capacity));
}

unsigned string_limit(const struct lowering *lowering) {
    return (unsigned)lowering->plan->options->limits.MAXSTRINGLEN - 1;
}

struct operand literal(struct lowering *lowering, const char *text) {
    return (struct operand){OPERAND_CONSTANT, (int64_t)heap_add_string(&lowering->plan->heap, text), text};
}
