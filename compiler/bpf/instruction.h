/* Constructors for BPF instructions. Operations, conditions and sizes are those of linux/bpf.h. */
#pragma once

#include <linux/bpf.h>
#include <stdbool.h>
#include <stdint.h>

static inline struct bpf_insn insn(int code, int destination, int source, int offset, int32_t immediate) {
    return (struct bpf_insn){
        .code = code, .dst_reg = destination, .src_reg = source, .off = (int16_t)offset, .imm = immediate};
}

/* destination op= source, in 64 bits. BPF_MOV assigns. Immediates are sign-extended. */
static inline struct bpf_insn insn_alu(int operation, int destination, int source) {
    return insn(BPF_ALU64 | operation | BPF_X, destination, source, 0, 0);
}

static inline struct bpf_insn insn_alu_immediate(int operation, int destination, int32_t immediate) {
    return insn(BPF_ALU64 | operation | BPF_K, destination, 0, 0, immediate);
}

static inline struct bpf_insn insn_load(int size, int destination, int base, int offset) {
    return insn(BPF_LDX | BPF_MEM | size, destination, base, offset, 0);
}

static inline struct bpf_insn insn_store(int size, int base, int offset, int source) {
    return insn(BPF_STX | BPF_MEM | size, base, source, offset, 0);
}

static inline struct bpf_insn insn_store_immediate(int size, int base, int offset, int32_t immediate) {
    return insn(BPF_ST | BPF_MEM | size, base, 0, offset, immediate);
}

/* An atomic operation on a 64-bit word, such as BPF_ADD, BPF_ADD | BPF_FETCH or BPF_XCHG. */
static inline struct bpf_insn insn_atomic(int operation, int base, int offset, int source) {
    return insn(BPF_STX | BPF_ATOMIC | BPF_DW, base, source, offset, operation);
}

/* Distances count from the next instruction. */
static inline struct bpf_insn insn_jump(int distance) {
    return insn(BPF_JMP | BPF_JA, 0, 0, distance, 0);
}

static inline struct bpf_insn insn_branch(int condition, int left, int right, int distance) {
    return insn(BPF_JMP | condition | BPF_X, left, right, distance, 0);
}

static inline struct bpf_insn insn_branch_immediate(int condition, int left, int32_t right, int distance) {
    return insn(BPF_JMP | condition | BPF_K, left, 0, distance, right);
}

static inline struct bpf_insn insn_call_helper(enum bpf_func_id helper) {
    return insn(BPF_JMP | BPF_CALL, 0, 0, 0, helper);
}

/* Calls a function of the program. link.h explains `symbol`. */
static inline struct bpf_insn insn_call(int symbol) {
    return insn(BPF_JMP | BPF_CALL, 0, BPF_PSEUDO_CALL, 0, symbol);
}

/* Calls a function that the kernel offers to BPF, by its id in the kernel's BTF. */
static inline struct bpf_insn insn_call_kernel(uint32_t id) {
    return insn(BPF_JMP | BPF_CALL, 0, BPF_PSEUDO_KFUNC_CALL, 0, (int32_t)id);
}

/* Makes the verifier treat a pointer as a plain number. Converting it to the byte order that it already has
 * does that, and costs nothing at run time. */
static inline struct bpf_insn insn_as_number(int holder) {
    return insn(BPF_ALU | BPF_END | BPF_TO_LE, holder, 0, 0, 64);
}

static inline struct bpf_insn insn_exit(void) {
    return insn(BPF_JMP | BPF_EXIT, 0, 0, 0, 0);
}

/* The load of a 64-bit immediate takes the room of two instructions. */
struct wide_insn {
    struct bpf_insn first, second;
};

static inline struct wide_insn insn_wide(int destination, int pseudo_source, uint32_t low, uint32_t high) {
    return (struct wide_insn){insn(BPF_LD | BPF_IMM | BPF_DW, destination, pseudo_source, 0, (int32_t)low),
                              insn(0, 0, 0, 0, (int32_t)high)};
}

static inline struct wide_insn insn_constant(int destination, uint64_t value) {
    return insn_wide(destination, 0, (uint32_t)value, value >> 32);
}

/* `map` is an enum map_index. */
static inline struct wide_insn insn_map(int destination, int map) {
    return insn_wide(destination, BPF_PSEUDO_MAP_IDX, map, 0);
}

/* An address within the only value of an array map. */
static inline struct wide_insn insn_map_value(int destination, int map, uint32_t offset) {
    return insn_wide(destination, BPF_PSEUDO_MAP_IDX_VALUE, map, offset);
}

/* The address of a function that is not global, for bpf_loop. */
static inline struct wide_insn insn_callback(int destination, int symbol) {
    return insn_wide(destination, BPF_PSEUDO_FUNC, symbol, 0);
}

static inline bool insn_is_wide(struct bpf_insn instruction) {
    return instruction.code == (BPF_LD | BPF_IMM | BPF_DW);
}

/* Whether it calls a function of the program, or takes the address of one. */
static inline bool insn_names_function(struct bpf_insn instruction) {
    return insn_is_wide(instruction)
               ? instruction.src_reg == BPF_PSEUDO_FUNC
               : instruction.code == (BPF_JMP | BPF_CALL) && instruction.src_reg == BPF_PSEUDO_CALL;
}
