/* Finds the length and the fields of an x86-64 instruction.
 *
 * This needs no list of instructions. Two tables give the operands of the old opcodes. In each newer opcode
 * map, all opcodes have the same operands, so future vector instructions decode too. Decoding fails on an
 * unknown prefix or map, such as those of APX. testsuite/unit/x86_decoder_test.c compares the results with
 * Zydis, which Debian does not build for static linking. */
#include "compiler/arch/x86_64/encoding.h"
#include "compiler/base/bytes.h"

#include <string.h>

enum {
    LONGEST_INSTRUCTION = 15,
    MAP_HALF_FLOATS = 5, /* and the next */
    MAP_XOP = 8,         /* and the next two */
};

/* What follows each opcode:
 *   .  nothing         b  1 byte     w  2 bytes      e  3 bytes       r  a jump's 4 bytes
 *   z  2 or 4 bytes, and v  2, 4 or 8 bytes, by the operand size      o  an address
 *   m  ModRM           B, W, D, Z  ModRM, then 1, 2 or 4 bytes, or as for z
 *   t  ModRM, then an immediate only if the instruction is a test     !  it is no opcode */
static const char operands_of_opcodes[][256 + 1] = {
    [MAP_ONE_BYTE] = "mmmmbz!!mmmmbz!!" /* 00 */
                     "mmmmbz!!mmmmbz!!" /* 10 */
                     "mmmmbz!!mmmmbz!!" /* 20 */
                     "mmmmbz!!mmmmbz!!" /* 30 */
                     "!!!!!!!!!!!!!!!!" /* 40 */
                     "................" /* 50 */
                     "!!!m!!!!zZbB...." /* 60 */
                     "bbbbbbbbbbbbbbbb" /* 70 */
                     "BZ!Bmmmmmmmmmmmm" /* 80 */
                     "..........!....." /* 90 */
                     "oooo....bz......" /* a0 */
                     "bbbbbbbbvvvvvvvv" /* b0 */
                     "BBw.!!BZe.w..b!." /* c0 */
                     "mmmm!!!.mmmmmmmm" /* d0 */
                     "bbbbbbbbrr!b...." /* e0 */
                     "!.!!..tt......mm" /* f0 */,
    [MAP_0F] = "mmmm!.....!.!m.B" /* 00 */
               "mmmmmmmmmmmmmmmm" /* 10 */
               "bbbb!!!!mmmmmmmm" /* 20 */
               "......!.!!!!!!!!" /* 30 */
               "mmmmmmmmmmmmmmmm" /* 40 */
               "mmmmmmmmmmmmmmmm" /* 50 */
               "mmmmmmmmmmmmmmmm" /* 60 */
               "BBBBmmm.mm!!mmmm" /* 70 */
               "rrrrrrrrrrrrrrrr" /* 80 */
               "mmmmmmmmmmmmmmmm" /* 90 */
               "...mBmmm...mBmmm" /* a0 */
               "mmmmmmmmmmBmmmmm" /* b0 */
               "mmBmBBBm........" /* c0 */
               "mmmmmmmmmmmmmmmm" /* d0 */
               "mmmmmmmmmmmmmmmm" /* e0 */
               "mmmmmmmmmmmmmmmm" /* f0 */,
};

static unsigned take_byte(struct bytes *bytes) {
    return take_fixed(bytes, 1);
}

static int64_t take_signed(struct bytes *bytes, unsigned size) {
    unsigned spare_bits = 64 - 8 * size;
    return size ? (int64_t)(take_fixed(bytes, size) << spare_bits) >> spare_bits : 0;
}

static unsigned prefix_of(unsigned byte) {
    switch (byte) {
    case 0x26:
    case 0x2e:
    case 0x36:
    case 0x3e:
        return PREFIX_OLD_SEGMENT;
    case 0x64:
    case 0x65:
        return PREFIX_FS_OR_GS;
    case 0x66:
        return PREFIX_OPERAND_SIZE;
    case 0x67:
        return PREFIX_ADDRESS_SIZE;
    case 0xf0:
        return PREFIX_LOCK;
    case 0xf2:
        return PREFIX_F2;
    case 0xf3:
        return PREFIX_F3;
    default:
        return 0;
    }
}

/* Reads the prefixes, and returns the byte after them. A REX prefix counts only if it comes last. */
static unsigned take_prefixes(struct bytes *bytes, struct encoding *encoding) {
    for (;;) {
        unsigned byte = take_byte(bytes);
        bool is_rex = (byte & 0xf0) == 0x40;
        if (!is_rex && !prefix_of(byte))
            return byte;
        encoding->prefixes |= prefix_of(byte);
        encoding->rex = is_rex ? byte : 0;
    }
}

/* This function and the next return the opcode's letter, as in operands_of_opcodes. */
static char take_vector_opcode(struct bytes *bytes, unsigned first, struct encoding *encoding) {
    bool is_short_vex = first == 0xc5, is_evex = first == 0x62, is_xop = first == 0x8f;
    unsigned payload = take_fixed(bytes, is_short_vex ? 1 : is_evex ? 3 : 2);
    unsigned map = encoding->map = is_short_vex ? MAP_0F : payload & (is_evex ? 0x07 : 0x1f);
    encoding->is_vector = true;
    encoding->opcode = take_byte(bytes);
    if (encoding->rex || encoding->prefixes & (PREFIX_OPERAND_SIZE | PREFIX_LOCK | PREFIX_F2 | PREFIX_F3))
        return '!';
    if (is_xop)
        return map == MAP_XOP ? 'B' : map == MAP_XOP + 1 ? 'm' : map == MAP_XOP + 2 ? 'D' : '!';
    if (map == MAP_0F && encoding->opcode == 0x77) /* vzeroupper */
        return '.';
    if (map == MAP_0F)
        return operands_of_opcodes[MAP_0F][encoding->opcode] == 'B' ? 'B' : 'm';
    if (map == MAP_0F38 || (is_evex && (map == MAP_HALF_FLOATS || map == MAP_HALF_FLOATS + 1)))
        return 'm';
    return map == MAP_0F3A ? 'B' : '!';
}

static char take_opcode(struct bytes *bytes, struct encoding *encoding) {
    unsigned byte = take_prefixes(bytes, encoding);
    bool is_xop = byte == 0x8f && bytes->next < bytes->end && (*bytes->next & 0x1f) >= MAP_XOP;
    if (byte == 0xc4 || byte == 0xc5 || byte == 0x62 || is_xop)
        return take_vector_opcode(bytes, byte, encoding);
    if (byte == 0x0f) {
        encoding->map = MAP_0F;
        byte = take_byte(bytes);
        if (byte == 0x38 || byte == 0x3a) {
            encoding->map = byte == 0x38 ? MAP_0F38 : MAP_0F3A;
            encoding->opcode = take_byte(bytes);
            return byte == 0x38 ? 'm' : 'B';
        }
    }
    encoding->opcode = byte;
    if (full_opcode(encoding) == 0x0f78 && encoding->prefixes & (PREFIX_OPERAND_SIZE | PREFIX_F2))
        return 'W'; /* extrq and insertq */
    return operands_of_opcodes[encoding->map][byte];
}

static unsigned extended(const struct encoding *encoding, unsigned field, unsigned rex_bit) {
    return field % 8 + (encoding->rex & rex_bit ? 8 : 0);
}

static void take_modrm(struct bytes *bytes, struct encoding *encoding) {
    enum {
        MOD_REGISTER = 3,
        RM_HAS_SIB = 4,
        BASE_IS_DISPLACEMENT = 5,
    };
    unsigned modrm = take_byte(bytes), mod = modrm >> 6;
    encoding->has_modrm = true;
    encoding->reg = extended(encoding, modrm >> 3, REX_R);
    encoding->rm = extended(encoding, modrm, REX_B);
    encoding->is_memory = mod != MOD_REGISTER;
    if (!encoding->is_memory)
        return;
    bool has_sib = modrm % 8 == RM_HAS_SIB;
    unsigned base = has_sib ? take_byte(bytes) : modrm;
    unsigned index = dwarf_number_of(extended(encoding, base >> 3, REX_X));
    bool lacks_base = mod == 0 && base % 8 == BASE_IS_DISPLACEMENT;
    encoding->index = has_sib && index != RSP ? index : NO_HOLDER;
    encoding->base = !lacks_base ? dwarf_number_of(extended(encoding, base, REX_B))
                     : has_sib   ? NO_HOLDER
                                 : RIP;
    encoding->displacement = take_signed(bytes, mod == 2 || lacks_base ? 4 : mod);
}

/* Returns -1 if it is not known. */
static int immediate_size(const struct encoding *encoding, char operands) {
    bool is_16_bits = encoding->prefixes & PREFIX_OPERAND_SIZE && !(encoding->rex & REX_W);
    int usual = is_16_bits ? 2 : 4;
    switch (operands) {
    case '.':
    case 'm':
        return 0;
    case 'b':
    case 'B':
        return 1;
    case 'w':
    case 'W':
        return 2;
    case 'e':
        return 3;
    case 'D':
        return 4;
    case 'r':
        return is_16_bits ? -1 : 4; /* Intel and AMD disagree */
    case 'z':
    case 'Z':
        return usual;
    case 'v':
        return encoding->rex & REX_W ? 8 : usual;
    case 'o':
        return encoding->prefixes & PREFIX_ADDRESS_SIZE ? 4 : 8;
    case 't':
        return opcode_extension(encoding) > 1 ? 0 : encoding->opcode & 1 ? usual : 1;
    default:
        return -1;
    }
}

bool read_encoding(const struct cursor *cursor, struct encoding *encoding) {
    *encoding = (struct encoding){.base = NO_HOLDER, .index = NO_HOLDER};
    if (!cursor->bytes || cursor->address >= cursor->end)
        return false;
    /* The copy has a spare byte at its end, so that a truncated instruction comes out longer than `room`. */
    uint8_t copy[LONGEST_INSTRUCTION + 1] = {0};
    uint64_t room = cursor->end - cursor->address;
    room = room < LONGEST_INSTRUCTION ? room : LONGEST_INSTRUCTION;
    memcpy(copy, cursor->bytes + (cursor->address - cursor->start), room);

    struct bytes bytes = {copy, copy + sizeof copy};
    char operands = take_opcode(&bytes, encoding);
    if (operands == 'm' || operands == 't' || (operands >= 'A' && operands <= 'Z'))
        take_modrm(&bytes, encoding);
    int size = immediate_size(encoding, operands);
    if (size < 0)
        return false;
    encoding->immediate = take_signed(&bytes, size);
    encoding->length = bytes.next - copy;
    return encoding->length <= room;
}

static enum flow flow_of(const struct encoding *encoding) {
    unsigned extension = opcode_extension(encoding);
    switch (full_opcode(encoding)) {
    case 0x70 ... 0x7f:
    case 0x0f80 ... 0x0f8f:
    case 0xe0 ... 0xe3: /* loop and jrcxz */
        return FLOW_CONDITIONAL_JUMP;
    case 0xc7: /* xbegin */
        return extension == 7 ? FLOW_CONDITIONAL_JUMP : FLOW_ONWARD;
    case 0xe9:
    case 0xeb:
        return FLOW_JUMP;
    case 0xe8:
        return FLOW_CALL;
    case 0xff:
        return extension / 2 == 1 ? FLOW_CALL : extension / 2 == 2 ? FLOW_JUMP : FLOW_ONWARD;
    case 0xc2:
    case 0xc3:
    case 0xca:
    case 0xcb:
        return FLOW_RETURN;
    case 0xcc:   /* int3 */
    case 0x0f0b: /* ud2 */
        return FLOW_TRAP;
    default:
        return FLOW_ONWARD;
    }
}

bool advance(struct cursor *cursor) {
    struct encoding encoding;
    cursor->address = cursor->next;
    if (!read_encoding(cursor, &encoding))
        return false;
    cursor->next += encoding.length;
    cursor->flow = flow_of(&encoding);
    bool is_direct = (is_jump(cursor) || cursor->flow == FLOW_CALL) && encoding.opcode != 0xff;
    cursor->target = is_direct ? cursor->next + encoding.immediate : 0;
    cursor->condition =
        cursor->flow == FLOW_CONDITIONAL_JUMP ? (int64_t)(encoding.opcode & 0xf) : UNCONDITIONAL;
    return true;
}
