/* Prints linked bytecode in the notation of the verifier's log, with the same instruction numbers. Unlike
 * that log, it names functions, helpers and maps, and shows a jump's target as an instruction number. */
#include "compiler/bpf/instruction.h"
#include "compiler/bpf/link.h"

#include <inttypes.h>

#define ROW(operation) [(operation) >> 4]

static const char *const assignments[16] = {
    ROW(BPF_ADD) = "+=", ROW(BPF_SUB) = "-=", ROW(BPF_MUL) = "*=",  ROW(BPF_DIV) = "/=",
    ROW(BPF_OR) = "|=",  ROW(BPF_AND) = "&=", ROW(BPF_LSH) = "<<=", ROW(BPF_RSH) = ">>=",
    ROW(BPF_MOD) = "%=", ROW(BPF_XOR) = "^=", ROW(BPF_MOV) = "=",   ROW(BPF_ARSH) = "s>>=",
};

static const char *const conditions[16] = {
    ROW(BPF_JEQ) = "==",  ROW(BPF_JNE) = "!=",   ROW(BPF_JGT) = ">",   ROW(BPF_JGE) = ">=",
    ROW(BPF_JLT) = "<",   ROW(BPF_JLE) = "<=",   ROW(BPF_JSGT) = "s>", ROW(BPF_JSGE) = "s>=",
    ROW(BPF_JSLT) = "s<", ROW(BPF_JSLE) = "s<=", ROW(BPF_JSET) = "&",
};

static const char *const atomics[16] = {
    ROW(BPF_ADD) = "add", ROW(BPF_OR) = "or",     ROW(BPF_AND) = "and",
    ROW(BPF_XOR) = "xor", ROW(BPF_XCHG) = "xchg", ROW(BPF_CMPXCHG) = "cmpxchg",
};

static const char *const sizes[4] = {
    [BPF_B >> 3] = "u8", [BPF_H >> 3] = "u16", [BPF_W >> 3] = "u32", [BPF_DW >> 3] = "u64"};

static const char *const map_names[MAP_COUNT] = {
    [MAP_HEAP] = "heap",         [MAP_RING] = "ring",
    [MAP_SEGMENTS] = "segments", [MAP_BELL] = "bell",
    [MAP_PAGES] = "pages",       [MAP_FORMATS] = "formats",
    [MAP_COUNTERS] = "counters", [MAP_THREAD_COUNTS] = "thread_counts"};

#define HELPER_NAME(name, ...) [BPF_FUNC_##name] = #name
static const char *const helper_names[] = {__BPF_FUNC_MAPPER(HELPER_NAME)};

#define NAME_IN(table, index) ((size_t)(index) < COUNT_OF(table) && (table)[index] ? (table)[index] : "?")

static const char *function_named_by(const struct bytecode *bytecode, size_t at) {
    size_t start = at + 1 + bytecode->instructions.items[at].imm;
    vector_each (function, &bytecode->functions)
        if (function->start == start)
            return function->name;
    return "?";
}

/* `width` is the letter of the registers: r for 64 bits, w for 32. */
static void print_operand(FILE *stream, struct bpf_insn instruction, char width) {
    bool is_mask = BPF_OP(instruction.code) == BPF_AND && instruction.imm > UINT8_MAX;
    if (BPF_SRC(instruction.code) == BPF_X)
        fprintf(stream, "%c%d", width, instruction.src_reg);
    else
        fprintf(stream, is_mask ? "%#x" : "%d", instruction.imm);
}

static void print_arithmetic(FILE *stream, struct bpf_insn instruction) {
    char width = BPF_CLASS(instruction.code) == BPF_ALU64 ? 'r' : 'w';
    int operation = BPF_OP(instruction.code), target = instruction.dst_reg;
    if (operation == BPF_NEG) {
        fprintf(stream, "%c%d = -%c%d", width, target, width, target);
    } else if (operation == BPF_END) {
        const char *order = BPF_SRC(instruction.code) == BPF_TO_BE ? "be" : "le";
        fprintf(stream, "r%d = %s%d r%d", target, order, instruction.imm, target);
    } else {
        fprintf(stream, "%c%d %s ", width, target, NAME_IN(assignments, operation >> 4));
        print_operand(stream, instruction, width);
    }
}

static void print_jump(FILE *stream, const struct bytecode *bytecode, size_t at) {
    struct bpf_insn instruction = bytecode->instructions.items[at];
    char width = BPF_CLASS(instruction.code) == BPF_JMP ? 'r' : 'w';
    int operation = BPF_OP(instruction.code);
    if (operation == BPF_EXIT) {
        fputs("exit", stream);
    } else if (insn_names_function(instruction)) {
        fprintf(stream, "call %s", function_named_by(bytecode, at));
    } else if (operation == BPF_CALL && instruction.src_reg == BPF_PSEUDO_KFUNC_CALL) {
        fprintf(stream, "call kernel function %d", instruction.imm);
    } else if (operation == BPF_CALL) {
        fprintf(stream, "call bpf_%s", NAME_IN(helper_names, instruction.imm));
    } else {
        if (operation != BPF_JA) {
            fprintf(stream, "if %c%d %s ", width, instruction.dst_reg, NAME_IN(conditions, operation >> 4));
            print_operand(stream, instruction, width);
            fputc(' ', stream);
        }
        fprintf(stream, "goto %zu", at + 1 + instruction.off);
    }
}

static void print_wide(FILE *stream, const struct bytecode *bytecode, size_t at) {
    const struct bpf_insn *halves = &bytecode->instructions.items[at];
    fprintf(stream, "r%d = ", halves->dst_reg);
    if (halves->src_reg == BPF_PSEUDO_FUNC)
        fprintf(stream, "&%s", function_named_by(bytecode, at));
    else if (halves->src_reg == BPF_PSEUDO_MAP_IDX)
        fprintf(stream, "map %s", NAME_IN(map_names, halves->imm));
    else if (halves->src_reg == BPF_PSEUDO_MAP_IDX_VALUE)
        fprintf(stream, "&%s[%d]", NAME_IN(map_names, halves->imm), halves[1].imm);
    else
        fprintf(stream, "%#" PRIx64, (word)halves[1].imm << 32 | (uint32_t)halves->imm);
}

static void print_access(FILE *stream, struct bpf_insn instruction) {
    int class = BPF_CLASS(instruction.code);
    char address[32];
    snprintf(address, sizeof address, "(%s *)(r%d %+d)", sizes[BPF_SIZE(instruction.code) >> 3],
             class == BPF_LDX ? instruction.src_reg : instruction.dst_reg, instruction.off);

    if (class == BPF_LDX) {
        fprintf(stream, "r%d = *%s", instruction.dst_reg, address);
    } else if (class == BPF_ST) {
        fprintf(stream, "*%s = %d", address, instruction.imm);
    } else if (BPF_MODE(instruction.code) != BPF_ATOMIC) {
        fprintf(stream, "*%s = r%d", address, instruction.src_reg);
    } else {
        bool compares = instruction.imm == BPF_CMPXCHG;
        if (instruction.imm & BPF_FETCH)
            fprintf(stream, "r%d = ", compares ? BPF_REG_0 : instruction.src_reg);
        fprintf(stream, "atomic_%s(%s, %sr%d)", NAME_IN(atomics, instruction.imm >> 4), address,
                compares ? "r0, " : "", instruction.src_reg);
    }
}

static void print_instruction(FILE *stream, const struct bytecode *bytecode, size_t at) {
    struct bpf_insn instruction = bytecode->instructions.items[at];
    fprintf(stream, "%6zu: ", at);
    switch (BPF_CLASS(instruction.code)) {
    case BPF_ALU:
    case BPF_ALU64:
        print_arithmetic(stream, instruction);
        break;
    case BPF_JMP:
    case BPF_JMP32:
        print_jump(stream, bytecode, at);
        break;
    case BPF_LD:
        print_wide(stream, bytecode, at);
        break;
    default:
        print_access(stream, instruction);
    }
    fputs((int)at == bytecode->site_patch ? " ; the site\n" : "\n", stream);
}

void print_bytecode(FILE *stream, const struct bytecode *bytecode) {
    size_t next_function = 0;
    for (size_t at = 0; at < bytecode->instructions.count; at++) {
        if (next_function < bytecode->functions.count && bytecode->functions.items[next_function].start == at)
            fprintf(stream, "%s:\n", bytecode->functions.items[next_function++].name);
        print_instruction(stream, bytecode, at);
        at += insn_is_wide(bytecode->instructions.items[at]);
    }
}
