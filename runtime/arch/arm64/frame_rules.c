#include "runtime/arch/frame_rules.h"

#include "runtime/arch/unwind.h"

/* arm64 needs no TRACKED_SPARE, as no code uses a third register as the base of its frame. */
uint64_t tracked_column(const struct frame_row *row, enum tracked_register tracked) {
    (void)row;
    return (const uint64_t[TRACKED_COUNT]){DWARF_RETURN_ADDRESS, DWARF_FRAME_POINTER, UINT64_MAX}[tracked];
}

bool has_unwindable_code(const GElf_Ehdr *header) {
    return header->e_machine == ELF_MACHINE && header->e_ident[EI_CLASS] == ELFCLASS64;
}

static word only_method(enum unwind_method method) {
    return (union unwind_rule){.method = method}.packed;
}

static bool fits_in_rule(int64_t bytes) {
    return bytes % sizeof(word) == 0 && (uint64_t)bytes / sizeof(word) < 1 << RULE_OFFSET_BITS;
}

/* DWARF expressions are not supported; they describe frames whose size depends on the length of SVE's
 * vectors. */
word rule_for_row(const struct frame_row *row) {
    const struct saved_register *lr = &row->saved[TRACKED_RETURN_ADDRESS];
    const struct saved_register *fp = &row->saved[TRACKED_FRAME_POINTER];
    if (row->is_signal_frame)
        return only_method(UNWIND_SIGNAL);
    if (lr->kind == SAVED_AS_UNDEFINED)
        return only_method(UNWIND_OUTERMOST);
    if (row->expression.next || row->base > DWARF_STACK_POINTER || !fits_in_rule(row->offset))
        return only_method(UNWIND_UNKNOWN);

    union unwind_rule rule = {
        .method = UNWIND_IN_REGISTER, .base = row->base, .frame_words = row->offset / sizeof(word)};
    int64_t slot = 0;
    if (lr->kind == SAVED_NOWHERE) {
        rule.return_at = DWARF_RETURN_ADDRESS;
    } else if (lr->kind == SAVED_IN_REGISTER && (uint64_t)lr->number < DWARF_STACK_POINTER) {
        rule.return_at = lr->number;
    } else if (lr->kind == SAVED_IN_FRAME && fits_in_rule((int64_t) - (uint64_t)lr->number)) {
        slot = lr->number;
        rule.method = UNWIND_PLAIN;
        rule.return_at = -slot / sizeof(word);
    } else {
        return only_method(UNWIND_UNKNOWN);
    }
    int64_t fp_words =
        fp->kind == SAVED_IN_FRAME ? (int64_t)((uint64_t)fp->number - slot) / (int64_t)sizeof(word) : 0;
    rule.saved_fp = fp_words;
    return rule.saved_fp == fp_words ? rule.packed : only_method(UNWIND_UNKNOWN);
}

/* A function with a frame has its return address at the bottom, and the caller's frame pointer below that. */
word rule_for_go_frame(int32_t size, bool is_injected) {
    struct frame_row row = {.base = DWARF_STACK_POINTER, .offset = size};
    if (size) {
        row.saved[TRACKED_RETURN_ADDRESS] = (struct saved_register){.kind = SAVED_IN_FRAME, .number = -size};
        row.saved[TRACKED_FRAME_POINTER] =
            (struct saved_register){.kind = SAVED_IN_FRAME, .number = -size - (int64_t)sizeof(word)};
    }
    union unwind_rule rule = {rule_for_row(&row)};
    if (is_injected && rule.method == UNWIND_PLAIN)
        rule.method = UNWIND_INJECTED;
    return rule.packed;
}

word rule_for_go_switch(int32_t size, enum go_switch kind) {
    return (union unwind_rule){.frame_words = size / sizeof(word), .return_at = kind}.packed;
}
