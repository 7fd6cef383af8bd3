#include "compiler/arch/idioms.h"

#include "compiler/arch/arm64/encoding.h"

enum {
    LONGEST_EXCLUSIVE_SEQUENCE = 32, /* the processor need not let a longer one succeed */
    GOROUTINE_REGISTER = 28,
};

/* The exclusive loads and stores, which the kernel refuses to probe: all forms of ldxr and stxr, and casp. */
static bool is_exclusive(uint32_t instruction) {
    return (instruction & 0x3f800000) == 0x08000000;
}

/* A trap between ldxr and stxr makes the store fail, so the loop around them would never end. */
static bool is_within_exclusive_sequence(const struct cursor *cursor) {
    for (int64_t back = 1; back <= LONGEST_EXCLUSIVE_SEQUENCE; back++) {
        uint32_t earlier = instruction_after(cursor, -back);
        bool is_casp = !bit(earlier, 31) && bit(earlier, 21);
        if (is_exclusive(earlier))
            return bit(earlier, 22) && !is_casp;
    }
    return false;
}

/* nop, bti, and the hints that sign or authenticate an address. */
static bool is_harmless_hint(uint32_t instruction) {
    unsigned number = bits(instruction, 11, 5);
    return number == 0 || number == 7 || (number >= 24 && number <= 31) ||
           (number % 2 == 0 && ((number >= 8 && number <= 14) || (number >= 32 && number <= 38)));
}

/* The kernel emulates the plain jumps, and runs a copy of anything else that does not depend on its address
 * or on the processor's state. See aarch64_insn_is_steppable(). */
bool suits_uprobe(const struct cursor *cursor) {
    uint32_t instruction = instruction_after(cursor, 0);
    bool is_authenticated_jump = (instruction & 0xfe000800) == 0xd6000800;
    bool is_exception = (instruction & 0xff000000) == 0xd4000000;
    bool is_msr = (instruction & 0xfff00000) == 0xd5100000 || (instruction & 0xfff8f01f) == 0xd500401f;
    bool is_vector_literal = (instruction & 0x3f000000) == 0x1c000000;
    bool is_memory_copy = (instruction & 0x3b200c00) == 0x19000400;
    return !is_authenticated_jump && !is_exception && !is_msr && !is_vector_literal && !is_memory_copy &&
           !is_exclusive(instruction) && !is_within_exclusive_sequence(cursor) &&
           (!is_hint(instruction) || is_harmless_hint(instruction));
}

/* On arm64 a call leaves its return address in a register, and does not write to the stack. */
bool uprobe_call_overwrites_stack(const struct cursor *cursor, bool is_function) {
    (void)cursor, (void)is_function;
    return false;
}

/* The kernel can probe those, so there is no need to recognize them. */
bool is_broadcast(const struct cursor *cursor) {
    (void)cursor;
    return false;
}

bool may_hold_kprobe(struct cursor code) {
    while (advance(&code))
        if (instruction_after(&code, 0) == 0xd4200080) /* brk #4 */
            return true;
    return false;
}

static bool is_nop(uint32_t instruction) {
    return instruction == 0xd503201f;
}

bool starts_prologue(const struct cursor *cursor) {
    uint32_t instruction = instruction_after(cursor, 0);
    struct transfer push;
    return (is_hint(instruction) && !is_nop(instruction)) ||
           (read_transfer(instruction, &push) && rn(instruction) == SP_OR_ZERO && push.base_change < 0);
}

/* "ldr Xd, [Xn, #offset]" */
static bool read_word_load(uint32_t instruction, unsigned base, int64_t *offset) {
    struct transfer load = {0};
    bool is_load = read_transfer(instruction, &load) && load.is_load && !load.is_vector && load.count == 1 &&
                   load.size == sizeof(uint64_t) && rn(instruction) == base;
    *offset = load.offset;
    return is_load;
}

/* "ldr x16, [x28, #GUARD]", a comparison that takes more instructions the larger the frame is, and "b.ls". */
uint64_t end_of_go_stack_check(const struct cursor *cursor) {
    enum {
        LONGEST_COMPARISON = 8,
        LOWER_OR_SAME = 9,
    };
    int64_t offset;
    if (!read_word_load(instruction_after(cursor, 0), GOROUTINE_REGISTER, &offset) ||
        (offset != GO_FIRST_GUARD && offset != GO_SECOND_GUARD))
        return 0;
    struct cursor jump = *cursor;
    for (int i = 0; i < LONGEST_COMPARISON && advance(&jump); i++)
        if ((instruction_after(&jump, 0) & 0xff00001f) == (0x54000000 | LOWER_OR_SAME))
            return jump.next;
    return 0;
}

/* What an adrp computes, or 0 for another instruction. */
static uint64_t page_address(const struct cursor *cursor) {
    uint32_t instruction = instruction_after(cursor, 0);
    int64_t pages = signed_bits(instruction, 23, 5) * 4 + bits(instruction, 30, 29);
    return (instruction & 0x9f000000) == 0x90000000 ? ((cursor->address >> 12) + pages) << 12 : 0;
}

/* The address that "adrp Xn, PAGE; ldr Xd, [Xn, #OFFSET]" reads, or 0. */
static uint64_t address_loaded_from(const struct cursor *cursor) {
    int64_t offset;
    bool is_load = read_word_load(instruction_after(cursor, 1), rd(instruction_after(cursor, 0)), &offset);
    return is_load && page_address(cursor) ? page_address(cursor) + offset : 0;
}

uint64_t pointer_of_linkage_stub(const struct cursor *cursor) {
    return address_loaded_from(cursor);
}

/* The offset is loaded, or built by movz and movk, and then added to what "mrs Xd, tpidr_el0" gives. */
bool find_thread_local_offset(struct cursor function, struct thread_local_offset *offset) {
    bool has_offset = false, has_thread_pointer = false;
    *offset = (struct thread_local_offset){0};
    while (advance(&function) && function.flow == FLOW_ONWARD) {
        uint32_t instruction = instruction_after(&function, 0);
        if (address_loaded_from(&function)) {
            offset->address = address_loaded_from(&function);
            has_offset = advance(&function);
        } else if ((instruction & 0xdf800000) == 0xd2800000) { /* movz and movk */
            offset->constant |=
                (int64_t)((uint64_t)bits(instruction, 20, 5) << 16 * bits(instruction, 22, 21));
            has_offset = true;
        } else if ((instruction & 0xffffffe0) == 0xd53bd040) {
            has_thread_pointer = true;
        } else if (!is_hint(instruction) && (instruction & 0xffe0fc00) != 0x8b000000) { /* add */
            return false;
        }
    }
    return has_offset && has_thread_pointer && function.flow == FLOW_RETURN;
}
