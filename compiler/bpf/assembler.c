#include "compiler/bpf/assembler.h"

unsigned next_index(const struct assembler *code) {
    return (unsigned)code->streams[code->is_aside].count;
}

static struct code_position position_of(const struct assembler *code) {
    return (struct code_position){code->is_aside, next_index(code)};
}

unsigned new_label(struct assembler *code) {
    vector_push(code->arena, &code->labels, position_of(code));
    return (unsigned)code->labels.count;
}

void bind_label(struct assembler *code, unsigned label) {
    code->labels.items[label - 1] = position_of(code);
}

void put(struct assembler *code, struct bpf_insn instruction) {
    vector_push(code->arena, &code->streams[code->is_aside], instruction);
}

void put_wide(struct assembler *code, struct wide_insn instruction) {
    put(code, instruction.first);
    put(code, instruction.second);
}

bool fits_immediate(int64_t value) {
    return value >= INT32_MIN && value <= INT32_MAX;
}

void put_constant(struct assembler *code, int destination, int64_t value) {
    if (fits_immediate(value))
        put(code, insn_alu_immediate(BPF_MOV, destination, (int32_t)value));
    else
        put_wide(code, insn_constant(destination, (uint64_t)value));
}

void put_jump(struct assembler *code, struct bpf_insn jump, unsigned label) {
    vector_push(code->arena, &code->jumps, (struct pending_jump){position_of(code), label});
    put(code, jump);
}

void put_return(struct assembler *code, int32_t result) {
    put_constant(code, BPF_REG_0, result);
    put(code, insn_exit());
}

void put_heap_pointer(struct assembler *code, int pointer, int ref) {
    put(code, insn_alu_immediate(BPF_AND, ref, UNLINKED_HEAP_MASK));
    put_wide(code, insn_map_value(pointer, MAP_HEAP, 0));
    put(code, insn_alu(BPF_ADD, pointer, ref));
}

void put_heap_load(struct assembler *code, int size, int destination, word ref) {
    put_wide(code, insn_map_value(destination, MAP_HEAP, (uint32_t)ref));
    put(code, insn_load(size, destination, destination, 0));
}

void put_switch(struct assembler *code, int subject, int32_t first, const unsigned *labels, size_t count) {
    if (count == 1) {
        put_jump(code, insn_jump(0), labels[0]);
        return;
    }
    size_t half = count / 2;
    int32_t middle = first + (int32_t)half;
    unsigned lower = half == 1 ? labels[0] : new_label(code);
    put_jump(code, insn_branch_immediate(BPF_JLT, subject, middle, 0), lower);
    put_switch(code, subject, middle, labels + half, count - half);
    if (half == 1)
        return;
    bind_label(code, lower);
    put_switch(code, subject, first, labels, half);
}

static long final_index(const struct assembler *code, struct code_position position) {
    return (long)(position.index + (position.is_aside ? code->streams[false].count : 0));
}

bool assemble(struct assembler *code, struct generated_function *function) {
    for (size_t stream = 0; stream < COUNT_OF(code->streams); stream++)
        vector_each (instruction, &code->streams[stream])
            vector_push(code->arena, &function->instructions, *instruction);
    vector_each (jump, &code->jumps) {
        long from = final_index(code, jump->from);
        long distance = final_index(code, code->labels.items[jump->label - 1]) - (from + 1);
        if (distance < INT16_MIN || distance > INT16_MAX)
            return false;
        function->instructions.items[from].off = (int16_t)distance;
    }
    return true;
}
