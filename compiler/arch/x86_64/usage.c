/* What the common x86-64 instructions read and write. */
#include "compiler/arch/x86_64/encoding.h"

enum access {
    UNUSED = 0,
    READ = 1,
    WRITTEN = 2,
    CHANGED = READ | WRITTEN,
};

/* The operations that share the opcodes up to 0x3d, and the group at 0x80. */
enum arithmetic {
    ADD,
    OR,
    ADC,
    SBB,
    AND,
    SUB,
    XOR,
    CMP,
};

struct analysis {
    struct encoding encoding;
    struct usage usage;
    unsigned size; /* of the operands, in bytes */
};

/* Without REX, the byte registers 4 to 7 are the second bytes of the first four. */
static unsigned holder_of_register(const struct analysis *analysis, unsigned encoded) {
    return dwarf_number_of(analysis->size == 1 && !analysis->encoding.rex ? encoded % 4 : encoded);
}

static unsigned use_holder(struct analysis *analysis, unsigned holder, enum access access) {
    analysis->usage.reads |= access & READ ? HOLDER(holder) : 0;
    analysis->usage.writes |= access & WRITTEN ? HOLDER(holder) : 0;
    return holder;
}

/* The next three functions record the use of one operand of the instruction, and return its holder. */
static unsigned use_reg(struct analysis *analysis, enum access access) {
    return use_holder(analysis, holder_of_register(analysis, analysis->encoding.reg), access);
}

static unsigned use_register_in_opcode(struct analysis *analysis, enum access access) {
    unsigned encoded = analysis->encoding.opcode % 8 + (analysis->encoding.rex & REX_B ? 8 : 0);
    return use_holder(analysis, holder_of_register(analysis, encoded), access);
}

static unsigned use_rm(struct analysis *analysis, enum access access) {
    const struct encoding *encoding = &analysis->encoding;
    if (!encoding->is_memory)
        return use_holder(analysis, holder_of_register(analysis, encoding->rm), access);
    bool is_on_stack = encoding->base == RSP && encoding->index == NO_HOLDER;
    analysis->usage.reads |= (HOLDER(encoding->base) | HOLDER(encoding->index)) & (HOLDER(RIP) - 1);
    analysis->usage.stores |= (access & WRITTEN) != 0;
    analysis->usage.checks_canary |= access == READ && encoding->prefixes & PREFIX_FS_OR_GS;
    if (is_on_stack && access & WRITTEN)
        analysis->usage.writes |= stack_slots_overlapping(encoding->displacement, analysis->size);
    return is_on_stack ? stack_slot_at(encoding->displacement) : NO_HOLDER;
}

static void use_both(struct analysis *analysis, enum access of_reg, enum access of_rm) {
    use_reg(analysis, of_reg);
    use_rm(analysis, of_rm);
}

/* In many pairs of opcodes, the even one works on bytes. */
static struct analysis *sized_by_opcode(struct analysis *analysis) {
    if (analysis->encoding.opcode % 2 == 0)
        analysis->size = 1;
    return analysis;
}

static void add_copy(struct analysis *analysis, unsigned from, unsigned to, bool is_whole) {
    analysis->usage.copies[analysis->usage.copy_count++] = (struct holder_copy){from, to, is_whole};
}

/* "xor edi, edi" and "or edi, -1" do not depend on what was in the register. */
static void analyze_arithmetic(struct analysis *analysis) {
    const struct encoding *encoding = &sized_by_opcode(analysis)->encoding;
    bool is_group = encoding->opcode >= 0x80, is_on_rax = !encoding->has_modrm;
    enum arithmetic operation = is_group ? opcode_extension(encoding) : encoding->opcode / 8;
    enum access access = operation == CMP ? READ : CHANGED;
    if (is_on_rax)
        use_holder(analysis, RAX, access);
    else if (is_group)
        use_rm(analysis, access);
    else if (encoding->opcode & 2)
        use_both(analysis, access, READ);
    else
        use_both(analysis, READ, access);
    bool ignores_operands =
        is_group || is_on_rax
            ? operation == OR || operation == AND
            : encoding->reg == encoding->rm && (operation == XOR || operation == SUB || operation == SBB);
    if (ignores_operands && !encoding->is_memory)
        analysis->usage.reads = 0;
    analysis->usage.is_move = operation == XOR;
}

static void analyze_move(struct analysis *analysis) {
    bool is_load = sized_by_opcode(analysis)->encoding.opcode & 2;
    unsigned reg = use_reg(analysis, is_load ? WRITTEN : READ),
             rm = use_rm(analysis, is_load ? READ : WRITTEN);
    add_copy(analysis, is_load ? rm : reg, is_load ? reg : rm, analysis->size == sizeof(uint64_t));
    analysis->usage.is_move = true;
}

/* A push may only be there to align the stack, so it does not count as a read. */
static void analyze_push(struct analysis *analysis) {
    use_holder(analysis, RSP, WRITTEN);
    analysis->usage.stores = true;
}

/* The groups at 0xf6 and 0xfe. */
static bool analyze_unary(struct analysis *analysis) {
    unsigned extension = opcode_extension(&sized_by_opcode(analysis)->encoding);
    if (analysis->encoding.opcode < 0xfe) { /* test, test, not, neg, and four that multiply or divide */
        use_rm(analysis, extension / 2 == 1 ? CHANGED : READ);
        analysis->usage.writes |= extension >= 4 ? HOLDER(RAX) | HOLDER(RDX) : 0;
    } else if (extension == 6) {
        analyze_push(analysis);
    } else { /* inc, dec, and calls and jumps */
        use_rm(analysis, extension < 2 ? CHANGED : READ);
    }
    return true;
}

/* This function and analyze_two_byte_opcode() return false for an instruction that they do not know. */
static bool analyze_one_byte_opcode(struct analysis *analysis) {
    const struct encoding *encoding = &analysis->encoding;
    switch (encoding->opcode) {
    case 0x00 ... 0x3d:
    case 0x80 ... 0x83:
        analyze_arithmetic(analysis);
        return true;
    case 0x50 ... 0x57:
    case 0x68:
    case 0x6a:
    case 0x9c:
        analyze_push(analysis);
        return true;
    case 0x58 ... 0x5f: /* pop */
        use_holder(analysis, RSP, WRITTEN);
        use_register_in_opcode(analysis, WRITTEN);
        return analysis->usage.is_move = true;
    case 0x63: /* movsxd */
    case 0x69: /* imul */
    case 0x6b:
    case 0x8d: /* lea */
        use_both(analysis, WRITTEN, READ);
        return true;
    case 0x84 ... 0x85: /* test */
        use_both(sized_by_opcode(analysis), READ, READ);
        return true;
    case 0x86 ... 0x87: /* xchg */
        use_both(sized_by_opcode(analysis), CHANGED, CHANGED);
        return true;
    case 0x88 ... 0x8b:
        analyze_move(analysis);
        return true;
    case 0x90: /* nop, unless it exchanges rax with r8 */
        return !(encoding->rex & REX_B);
    case 0x98 ... 0x99: /* extend the sign of rax */
        use_holder(analysis, encoding->opcode == 0x98 ? RAX : RDX, WRITTEN);
        return analysis->usage.is_move = true;
    case 0xa4 ... 0xa5: /* movs */
    case 0xaa ... 0xab: /* stos */
        analysis->usage.writes = HOLDER(RDI) | HOLDER(RCX) | (encoding->opcode < 0xaa ? HOLDER(RSI) : 0);
        return analysis->usage.stores = true;
    case 0xb0 ... 0xbf: /* mov of a constant */
        analysis->size = encoding->opcode < 0xb8 ? 1 : analysis->size;
        use_register_in_opcode(analysis, WRITTEN);
        return analysis->usage.is_move = true;
    case 0xc6 ... 0xc7: /* also mov of a constant, except for xabort and xbegin */
        use_rm(sized_by_opcode(analysis), WRITTEN);
        return analysis->usage.is_move = opcode_extension(encoding) == 0;
    case 0xc0 ... 0xc1: /* shifts, of which the last two are by cl */
    case 0xd0 ... 0xd3:
        use_rm(sized_by_opcode(analysis), CHANGED);
        use_holder(analysis, RCX, encoding->opcode >= 0xd2 ? READ : UNUSED);
        return true;
    case 0xc9: /* leave */
        analysis->usage.writes = HOLDER(RSP) | HOLDER(RBP);
        return true;
    case 0xf6 ... 0xf7:
    case 0xfe ... 0xff:
        return analyze_unary(analysis);
    case 0x70 ... 0x7f: /* jumps and calls */
    case 0xe8 ... 0xeb:
    case 0xc3:          /* ret */
    case 0xa8 ... 0xa9: /* test of rax */
    case 0xfa ... 0xfb: /* cli and sti */
        return true;
    default:
        return false;
    }
}

/* An operand that is a vector register has no holder. */
static bool analyze_sse(struct analysis *analysis, enum access of_memory) {
    analysis->size = 16;
    if (analysis->encoding.is_memory)
        use_rm(analysis, of_memory);
    return true;
}

static bool analyze_two_byte_opcode(struct analysis *analysis) {
    const struct encoding *encoding = &analysis->encoding;
    switch (encoding->opcode) {
    case 0x0d: /* prefetch */
    case 0x18:
    case 0x10: /* loads and computations */
    case 0x12:
    case 0x14 ... 0x16:
    case 0x28:
    case 0x2e ... 0x2f:
    case 0x51 ... 0x6d:
    case 0x6f ... 0x76:
    case 0xc6:
    case 0xd1 ... 0xd5:
    case 0xd8 ... 0xe6:
    case 0xe8 ... 0xf6:
    case 0xf8 ... 0xfe:
        return analyze_sse(analysis, READ);
    case 0x11:
    case 0x13:
    case 0x17:
    case 0x29:
    case 0x7f:
    case 0xd6:
        return analyze_sse(analysis, WRITTEN);
    case 0x2a: /* from an integer to a vector register */
    case 0x6e:
        if (encoding->opcode == 0x6e || encoding->prefixes & (PREFIX_F2 | PREFIX_F3))
            use_rm(analysis, READ);
        return true;
    case 0x7e: /* the other way, unless F3 makes it a load */
        if (encoding->prefixes & PREFIX_F3)
            return analyze_sse(analysis, READ);
        use_rm(analysis, WRITTEN);
        return true;
    case 0x1e: /* endbr64 */
    case 0xae: /* fences */
        return !encoding->is_memory && opcode_extension(encoding) >= 5 &&
               (encoding->opcode == 0x1e || !encoding->prefixes);
    case 0x1f:          /* nop */
    case 0x80 ... 0x8f: /* jumps */
        return true;
    case 0x40 ... 0x4f: /* cmov */
    case 0xb8:          /* popcnt, bsf and bsr */
    case 0xbc ... 0xbd:
        use_both(analysis, WRITTEN, READ);
        return true;
    case 0x90 ... 0x9f: /* set */
        analysis->size = 1;
        use_rm(analysis, WRITTEN);
        return true;
    case 0xa3: /* bt */
        use_both(analysis, READ, READ);
        return true;
    case 0xab: /* bts, btr and btc */
    case 0xb3:
    case 0xbb:
        use_both(analysis, READ, CHANGED);
        return true;
    case 0xba: /* the same four with a constant */
        use_rm(analysis, opcode_extension(encoding) == 4 ? READ : CHANGED);
        return true;
    case 0xaf: /* imul */
        use_both(analysis, CHANGED, READ);
        return true;
    case 0xb0 ... 0xb1: /* cmpxchg */
        use_both(sized_by_opcode(analysis), READ, CHANGED);
        use_holder(analysis, RAX, WRITTEN);
        return true;
    case 0xc0 ... 0xc1: /* xadd */
        use_both(sized_by_opcode(analysis), CHANGED, CHANGED);
        return true;
    case 0xb6 ... 0xb7: /* movzx and movsx */
    case 0xbe ... 0xbf: {
        unsigned to = use_reg(analysis, WRITTEN);
        add_copy(analysis, use_rm(sized_by_opcode(analysis), READ), to, false);
        return true;
    }
    case 0xc8 ... 0xcf: /* bswap */
        use_register_in_opcode(analysis, CHANGED);
        return true;
    default:
        return false;
    }
}

struct usage usage_of(const struct cursor *cursor) {
    struct analysis analysis = {0};
    const struct encoding *encoding = &analysis.encoding;
    read_encoding(cursor, &analysis.encoding);
    analysis.size = encoding->rex & REX_W ? 8 : encoding->prefixes & PREFIX_OPERAND_SIZE ? 2 : 4;
    bool is_known =
        !encoding->is_vector && (encoding->map == MAP_ONE_BYTE ? analyze_one_byte_opcode(&analysis)
                                 : encoding->map == MAP_0F     ? analyze_two_byte_opcode(&analysis)
                                                               : false);
    if (!is_known)
        return (struct usage){.writes = ALL_HOLDERS, .stores = true};
    if (cursor->flow == FLOW_CALL)
        analysis.usage.writes = HOLDER(RAX);
    return analysis.usage;
}
