/* The fields of an x86-64 instruction, as chapter 2 of Intel's manual, volume 2, names them. */
#pragma once

#include "compiler/arch/decoder.h"

enum opcode_map {
    MAP_ONE_BYTE,
    MAP_0F,
    MAP_0F38,
    MAP_0F3A,
};

enum prefix {
    PREFIX_OPERAND_SIZE = 1 << 0,
    PREFIX_ADDRESS_SIZE = 1 << 1,
    PREFIX_LOCK = 1 << 2,
    PREFIX_F2 = 1 << 3,
    PREFIX_F3 = 1 << 4,
    PREFIX_OLD_SEGMENT = 1 << 5, /* es, cs, ss or ds */
    PREFIX_FS_OR_GS = 1 << 6,
};

enum {
    REX_B = 1,
    REX_X = 2,
    REX_R = 4,
    REX_W = 8,
};

struct encoding {
    unsigned length;
    unsigned prefixes; /* enum prefix */
    unsigned rex;      /* the whole byte, or 0 */
    bool is_vector;    /* it has a VEX, EVEX or XOP prefix; its registers are then not decoded */
    unsigned map, opcode;
    bool has_modrm, is_memory;
    unsigned reg, rm;     /* with their bits from REX, in the processor's numbering */
    unsigned base, index; /* of a memory operand, in DWARF's numbering; RIP or NO_HOLDER may stand here */
    int64_t displacement, immediate;
};

/* Decodes the instruction at the cursor's `address`. */
bool read_encoding(const struct cursor *cursor, struct encoding *encoding);

static inline unsigned dwarf_number_of(unsigned encoded) {
    static const uint8_t numbers[] = {RAX, RCX, RDX, RBX, RSP, RBP, RSI, RDI};
    return encoded < sizeof numbers ? numbers[encoded] : encoded;
}

/* The opcode with its map in front, such as 0x0f1f. 0xffff for a vector prefix or a map of three bytes. */
static inline unsigned full_opcode(const struct encoding *encoding) {
    return encoding->is_vector || encoding->map > MAP_0F ? 0xffff : encoding->map * 0x0f00 | encoding->opcode;
}

/* In a group of instructions that share an opcode, the reg field tells them apart. */
static inline unsigned opcode_extension(const struct encoding *encoding) {
    return encoding->reg % 8;
}
