#include "runtime/arch/frame_rules.h"

#include "runtime/arch/unwind.h"

#include <dwarf.h>
#include <string.h>

/* DWARF's numbers for the registers of i386. */
enum {
    I386_BX = 3,
    I386_SP = 4,
    I386_BP = 5,
    I386_IP = 8,
};

/* The dynamic linker's resolver uses rbx as the base of its frame. */
uint64_t tracked_column(const struct frame_row *row, enum tracked_register tracked) {
    static const uint8_t columns[2][TRACKED_COUNT] = {{RIP, RBP, RBX}, {I386_IP, I386_BP, I386_BX}};
    return columns[row->is_32bit][tracked];
}

bool has_unwindable_code(const GElf_Ehdr *header) {
    return header->e_machine == (header->e_ident[EI_CLASS] == ELFCLASS64 ? ELF_MACHINE : EM_386);
}

static int64_t word_size(const struct frame_row *row) {
    return row->is_32bit ? sizeof(uint32_t) : sizeof(word);
}

/* Returns the index in struct pt_regs of a DWARF register, or -1. */
static int register_index(const struct frame_row *row, word column) {
    static const uint8_t widened[I386_IP] = {RAX, RCX, RDX, RBX, RSP, RBP, RSI, RDI};
    if (row->is_32bit)
        return column < I386_IP ? word_of_register(widened[column]) : -1;
    return column == RIP ? -1 : word_of_register(column);
}

static void set_base(union unwind_rule *rule, const struct frame_row *row, word column) {
    rule->method = register_index(row, column) < 0 ? UNWIND_UNKNOWN : UNWIND_PLAIN;
    rule->base = register_index(row, column);
    rule->extra = 0;
}

static bool describes_plt(const struct frame_row *row) {
    static const uint8_t plts[2][11] = {
        {DW_OP_breg7, 8, DW_OP_breg16, 0, DW_OP_lit15, DW_OP_and, DW_OP_lit11, DW_OP_ge, DW_OP_lit3,
         DW_OP_shl, DW_OP_plus},
        {DW_OP_breg4, 4, DW_OP_breg8, 0, DW_OP_lit15, DW_OP_and, DW_OP_lit11, DW_OP_ge, DW_OP_lit2, DW_OP_shl,
         DW_OP_plus},
    };
    return row->expression.end - row->expression.next == sizeof *plts &&
           memcmp(row->expression.next, plts[row->is_32bit], sizeof *plts) == 0;
}

/* Handles only the DWARF expressions that gcc, the linker and OpenSSL write. */
static void set_base_expression(union unwind_rule *rule, const struct frame_row *row) {
    struct bytes code = row->expression;
    set_base(rule, row, take_fixed(&code, 1) - DW_OP_breg0);
    rule->offset = (int32_t)take_variable(&code, true);
    if (describes_plt(row))
        rule->method = UNWIND_PLT;
    if (rule->method != UNWIND_PLAIN || code.next == code.end)
        return;
    bool is_known = take_fixed(&code, 1) == DW_OP_deref;
    if (code.next < code.end) {
        is_known &= take_fixed(&code, 1) == DW_OP_plus_uconst;
        word added = take_variable(&code, false), size = word_size(row);
        is_known &= added % size == 0 && added / size <= INT8_MAX && code.next == code.end;
        rule->extra = (int8_t)(added / size);
    }
    rule->method = is_known ? UNWIND_INDIRECT : UNWIND_UNKNOWN;
}

/* Returns a saved register's offset in words, as union unwind_rule stores it, or 0. */
static int8_t slot_of(const struct frame_row *row, enum tracked_register tracked) {
    const struct saved_register *saved = &row->saved[tracked];
    int64_t words = saved->number / word_size(row);
    return (int8_t)(saved->kind == SAVED_IN_FRAME && words >= INT8_MIN && words < SAVED_AT_BP ? words : 0);
}

/* Whether rbp is saved at the address in rbp, as in a function that realigns its stack. */
static bool is_saved_at_bp(const struct frame_row *row) {
    const struct saved_register *saved = &row->saved[TRACKED_FRAME_POINTER];
    struct bytes code = saved->expression;
    return saved->kind == SAVED_AT_EXPRESSION && code.end - code.next == 2 &&
           take_fixed(&code, 2) == DW_OP_breg0 + tracked_column(row, TRACKED_FRAME_POINTER);
}

word rule_for_row(const struct frame_row *row) {
    const struct saved_register *ip = &row->saved[TRACKED_RETURN_ADDRESS];
    union unwind_rule rule = {
        .offset = (int32_t)row->offset,
        .saved_bp = (int8_t)(is_saved_at_bp(row) ? SAVED_AT_BP : slot_of(row, TRACKED_FRAME_POINTER)),
        .saved_bx = slot_of(row, TRACKED_SPARE)};
    if (row->expression.next)
        set_base_expression(&rule, row);
    else
        set_base(&rule, row, row->base);
    if (row->is_signal_frame) {
        /* An older vDSO describes the saved stack pointer, and a newer one the start of the saved registers.
         */
        int64_t offset = ip->kind == SAVED_IN_FRAME ? rule.offset + ip->number - SIGNAL32_IP : rule.offset;
        return (union unwind_rule){.method = UNWIND_SIGNAL, .offset = row->is_32bit ? (int32_t)offset : 0}
            .packed;
    }
    if (ip->kind == SAVED_IN_REGISTER && rule.method == UNWIND_PLAIN &&
        register_index(row, ip->number) >= 0) {
        rule.method = UNWIND_IN_REGISTER;
        rule.extra = (int8_t)register_index(row, ip->number);
    } else if (slot_of(row, TRACKED_RETURN_ADDRESS) != -1) {
        rule.method = ip->kind == SAVED_AS_UNDEFINED ? UNWIND_OUTERMOST : UNWIND_UNKNOWN;
    }
    return rule.packed;
}

/* A function with a frame saves the caller's frame pointer first. A call faked by a signal handler looks like
 * a real one. */
word rule_for_go_frame(int32_t size, bool is_injected) {
    (void)is_injected;
    return (union unwind_rule){.method = UNWIND_PLAIN,
                               .base = UNWIND_SP,
                               .offset = (int32_t)(size + sizeof(word)),
                               .saved_bp = size ? -2 : 0}
        .packed;
}

/* With a frame, the function has saved the frame pointer, and that leads to its caller on either stack. */
word rule_for_go_switch(int32_t size, enum go_switch kind) {
    return size ? (union unwind_rule){.method = UNWIND_PLAIN, .base = UNWIND_FP, .offset = 16, .saved_bp = -2}
                      .packed
                : (union unwind_rule){.extra = (int8_t)kind}.packed;
}
