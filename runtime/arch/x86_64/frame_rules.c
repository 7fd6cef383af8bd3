#include "runtime/arch/frame_rules.h"

#include "runtime/arch/unwind.h"

#include <dwarf.h>
#include <string.h>

/* The dynamic linker's resolver uses rbx as the base of its frame. */
const uint64_t tracked_registers[TRACKED_COUNT] = {RIP, RBP, RBX};

/* Returns the index in struct pt_regs of a DWARF register, or -1. */
static int register_index(word column) {
    return column == RIP ? -1 : word_of_register(column);
}

static void set_base(union unwind_rule *rule, word column) {
    rule->method = register_index(column) < 0 ? UNWIND_UNKNOWN : UNWIND_PLAIN;
    rule->base = register_index(column);
    rule->extra = 0;
}

/* Handles only the DWARF expressions that gcc, the linker and OpenSSL write. */
static void set_base_expression(union unwind_rule *rule, struct bytes code) {
    static const uint8_t plt[] = {DW_OP_breg7, 8,        DW_OP_breg16, 0,         DW_OP_lit15, DW_OP_and,
                                  DW_OP_lit11, DW_OP_ge, DW_OP_lit3,   DW_OP_shl, DW_OP_plus};
    bool is_plt = code.end - code.next == sizeof plt && memcmp(code.next, plt, sizeof plt) == 0;
    set_base(rule, take_fixed(&code, 1) - DW_OP_breg0);
    rule->offset = (int32_t)take_variable(&code, true);
    if (is_plt)
        rule->method = UNWIND_PLT;
    if (is_plt || code.next == code.end || rule->method == UNWIND_UNKNOWN)
        return;
    bool is_known = take_fixed(&code, 1) == DW_OP_deref;
    if (code.next < code.end) {
        is_known &= take_fixed(&code, 1) == DW_OP_plus_uconst;
        word added = take_variable(&code, false);
        is_known &= added % sizeof(word) == 0 && added / sizeof(word) <= INT8_MAX && code.next == code.end;
        rule->extra = (int8_t)(added / sizeof(word));
    }
    rule->method = is_known ? UNWIND_INDIRECT : UNWIND_UNKNOWN;
}

/* Returns a saved register's offset in words, as union unwind_rule stores it, or 0. */
static int8_t slot_of(const struct saved_register *saved) {
    int64_t words = saved->number / (int64_t)sizeof(word);
    return (int8_t)(saved->kind == SAVED_IN_FRAME && words >= INT8_MIN && words < SAVED_AT_BP ? words : 0);
}

/* Whether the register is saved at the address in rbp, as in a function that realigns its stack. */
static bool is_saved_at_bp(const struct saved_register *saved) {
    struct bytes code = saved->expression;
    return saved->kind == SAVED_AT_EXPRESSION && code.end - code.next == 2 &&
           take_fixed(&code, 2) == DW_OP_breg6;
}

word rule_for_row(const struct frame_row *row) {
    if (row->is_signal_frame)
        return (union unwind_rule){.method = UNWIND_SIGNAL}.packed;
    const struct saved_register *bp = &row->saved[TRACKED_FRAME_POINTER];
    const struct saved_register *ip = &row->saved[TRACKED_RETURN_ADDRESS];
    union unwind_rule rule = {.offset = (int32_t)row->offset,
                              .saved_bp = (int8_t)(is_saved_at_bp(bp) ? SAVED_AT_BP : slot_of(bp)),
                              .saved_bx = slot_of(&row->saved[TRACKED_SPARE])};
    if (row->expression.next)
        set_base_expression(&rule, row->expression);
    else
        set_base(&rule, row->base);
    if (ip->kind == SAVED_IN_REGISTER && rule.method == UNWIND_PLAIN && register_index(ip->number) >= 0) {
        rule.method = UNWIND_IN_REGISTER;
        rule.extra = (int8_t)register_index(ip->number);
    } else if (slot_of(ip) != -1) {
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

/* The linker describes the procedure linkage table, and the kernel describes its vDSO. */
void add_missing_rules(Elf *elf, rule_taker *add, const void *context) {
    (void)elf, (void)add, (void)context;
}
