#include "compiler/arch/idioms.h"

#include "compiler/arch/x86_64/encoding.h"

static struct encoding encoding_at(const struct cursor *cursor) {
    struct encoding encoding;
    read_encoding(cursor, &encoding);
    return encoding;
}

/* The address of an operand such as "table(%rip)", or 0. */
static uint64_t relative_operand(const struct cursor *cursor) {
    struct encoding encoding = encoding_at(cursor);
    return encoding.base == RIP ? cursor->next + encoding.displacement : 0;
}

static bool is_landing_pad(const struct encoding *encoding) {
    return full_opcode(encoding) == 0x0f1e && encoding->prefixes & PREFIX_F3 && !encoding->is_memory;
}

/* The kernel ignores a vector prefix, and would emulate the nop, call or jump that has the same opcode. */
bool suits_uprobe(const struct cursor *cursor) {
    struct encoding encoding = encoding_at(cursor);
    unsigned opcode = encoding.opcode;
    bool looks_like_jump =
        (opcode & 0xf0) == 0x70 || opcode == 0x90 || opcode == 0xe8 || opcode == 0xe9 || opcode == 0xeb;
    return !(encoding.prefixes & (PREFIX_OLD_SEGMENT | PREFIX_LOCK)) && full_opcode(&encoding) != 0xcc &&
           !(encoding.is_vector && looks_like_jump);
}

bool is_broadcast(const struct cursor *cursor) {
    struct encoding encoding = encoding_at(cursor);
    return encoding.is_vector && encoding.map == MAP_0F38 && encoding.opcode >= 0x78 &&
           encoding.opcode <= 0x7c;
}

/* Whether the function may keep data in the red zone below the stack pointer, which compilers do only in
 * functions that make no calls. A vector instruction's base may really be r12 or r13, which errs on the safe
 * side. */
static bool may_use_red_zone(struct cursor cursor) {
    bool reaches_below = false;
    for (cursor.next = cursor.start; advance(&cursor);) {
        if (cursor.flow == FLOW_CALL)
            return false;
        struct encoding encoding = encoding_at(&cursor);
        reaches_below |= encoding.displacement < 0 && (encoding.base == RSP || encoding.base == RBP);
    }
    return reaches_below;
}

/* From Linux 6.18 the kernel may replace a probed nop with a call of the same length. */
bool uprobe_call_overwrites_stack(const struct cursor *cursor, bool is_function) {
    struct encoding encoding = encoding_at(cursor);
    bool is_nop = full_opcode(&encoding) == 0x0f1f || full_opcode(&encoding) == 0x90;
    return is_nop && encoding.length == CALL_BYTES &&
           (!is_function || (cursor->address != cursor->start && may_use_red_zone(*cursor)));
}

/* An optimized kprobe looks like any other jump, so it cannot be ruled out. */
bool may_hold_kprobe(struct cursor code) {
    (void)code;
    return true;
}

bool starts_prologue(const struct cursor *cursor) {
    struct encoding encoding = encoding_at(cursor);
    bool is_push = full_opcode(&encoding) >= 0x50 && full_opcode(&encoding) <= 0x57;
    return is_push || is_landing_pad(&encoding);
}

/* "cmp GUARD(%r14), %rsp; jbe". A function with a large frame compares r12, which it computes from rsp. */
uint64_t end_of_go_stack_check(const struct cursor *cursor) {
    enum {
        BELOW_OR_EQUAL = 6
    };
    struct encoding encoding = encoding_at(cursor);
    struct cursor jump = *cursor;
    unsigned compared = dwarf_number_of(encoding.reg);
    bool is_comparison =
        full_opcode(&encoding) == 0x3b && (compared == RSP || compared == R12) &&
        (encoding.displacement == GO_FIRST_GUARD || encoding.displacement == GO_SECOND_GUARD);
    return is_comparison && advance(&jump) && jump.condition == BELOW_OR_EQUAL ? jump.next : 0;
}

/* "jmp *POINTER(%rip)" */
uint64_t pointer_of_linkage_stub(const struct cursor *cursor) {
    return cursor->flow == FLOW_JUMP ? relative_operand(cursor) : 0;
}

/* "mov OFFSET(%rip), %rax" or "mov $OFFSET, %rax", and then "add %fs:0, %rax". */
bool find_thread_local_offset(struct cursor function, struct thread_local_offset *offset) {
    struct encoding load;
    do {
        if (!advance(&function))
            return false;
        load = encoding_at(&function);
    } while (is_landing_pad(&load));
    *offset = (struct thread_local_offset){load.immediate, relative_operand(&function)};
    bool is_load =
        full_opcode(&load) == 0x8b ? offset->address : full_opcode(&load) == 0xc7 && !load.is_memory;
    if (!is_load || !advance(&function))
        return false;
    struct encoding sum = encoding_at(&function);
    return full_opcode(&sum) == 0x03 && sum.prefixes & PREFIX_FS_OR_GS && sum.is_memory &&
           sum.base == NO_HOLDER && !sum.displacement;
}
