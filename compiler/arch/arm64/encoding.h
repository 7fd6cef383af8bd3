/* The fields of an A64 instruction, as chapter C4 of Arm's Architecture Reference Manual names them. */
#pragma once

#include "compiler/arch/decoder.h"

#include <string.h>

enum {
    INSTRUCTION_BYTES = 4,
    SP_OR_ZERO = 31, /* which of them depends on the instruction */
};

/* Returns 0, which is not a valid instruction, for an address outside the cursor's code. */
static inline uint32_t instruction_at(const struct cursor *cursor, uint64_t address) {
    uint32_t instruction = 0;
    if (cursor->bytes && address >= cursor->start && address < cursor->end &&
        cursor->end - address >= sizeof instruction)
        memcpy(&instruction, cursor->bytes + (address - cursor->start), sizeof instruction);
    return instruction;
}

/* The cursor's own instruction for 0, the next for 1, and so on. */
static inline uint32_t instruction_after(const struct cursor *cursor, int64_t count) {
    return instruction_at(cursor, cursor->address + count * INSTRUCTION_BYTES);
}

static inline unsigned bits(uint32_t instruction, unsigned highest, unsigned lowest) {
    return instruction >> lowest & ((2U << (highest - lowest)) - 1);
}

static inline bool bit(uint32_t instruction, unsigned number) {
    return instruction >> number & 1;
}

static inline int64_t signed_bits(uint32_t instruction, unsigned highest, unsigned lowest) {
    return (int32_t)(instruction << (31 - highest)) >> (31 - highest + lowest);
}

/* Rd, which loads and stores call Rt. */
static inline unsigned rd(uint32_t instruction) {
    return bits(instruction, 4, 0);
}

static inline unsigned rn(uint32_t instruction) {
    return bits(instruction, 9, 5);
}

static inline unsigned rm(uint32_t instruction) {
    return bits(instruction, 20, 16);
}

/* Rt2, the second register of a pair. */
static inline unsigned rt2(uint32_t instruction) {
    return bits(instruction, 14, 10);
}

/* Such as nop, bti and paciasp. */
static inline bool is_hint(uint32_t instruction) {
    return (instruction & 0xfffff01f) == 0xd503201f;
}

static inline bool is_pair_transfer(uint32_t instruction) {
    return (instruction & 0x3a000000) == 0x28000000;
}

static inline bool is_single_transfer(uint32_t instruction) {
    return (instruction & 0x3a000000) == 0x38000000;
}

/* A load or store of one or two registers at a constant offset from Rn. */
struct transfer {
    bool is_load, is_vector;
    unsigned count, size;
    int64_t offset;
    int64_t base_change; /* what it adds to Rn */
};

/* Fails for any other instruction. */
bool read_transfer(uint32_t instruction, struct transfer *transfer);
/* Decodes "add Xd, Xn, #constant", or a "sub", whose constant it negates. */
bool read_addition(uint32_t instruction, int64_t *constant);
