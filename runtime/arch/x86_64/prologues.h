/* Tells from the instructions around an interrupted one whether its function has built its frame, for code
 * that no table describes. In a prologue or an epilogue the frame pointer is the caller's, and following it
 * would skip the caller. Patterns are little-endian numbers, so their first byte is on the right. */
#pragma once

#include "compiler/abi/unwind.h"

enum {
    PUSH_BP = 0x55,
    POP_BP = 0x5d,
    RETURN = 0xc3,
    RETURN_AND_POP = 0xc2,
    MOVE_SP_TO_BP = 0xe58948,
    LOAD_BP_FROM_SP = 0xec8b48, /* the same instruction in its other encoding */
    THREE_BYTES = 0xffffff,
    LONGEST_ENTRY_CHECK = 32, /* what a function may do before its prologue */
    LONGEST_HOTSPOT_PROLOGUE = 64,
};

UNWINDER bool sets_frame_pointer(word code) {
    return (code & THREE_BYTES) == MOVE_SP_TO_BP || (code & THREE_BYTES) == LOAD_BP_FROM_SP;
}

UNWINDER bool starts_frame(word code) {
    return (uint8_t)code == PUSH_BP && sets_frame_pointer(code >> 8);
}

/* "sub $N, %rsp", with an operand of one byte or of four. */
UNWINDER bool lowers_stack_pointer(word code) {
    return (code & THREE_BYTES & ~0x0200) == 0xec8148;
}

UNWINDER bool is_return(word code) {
    return (uint8_t)code == RETURN || (uint8_t)code == RETURN_AND_POP;
}

/* Whether any of the `count` bytes from `address` on starts a match. */
UNWINDER bool is_ahead(bool (*matches)(word code), word address, word count, word most, stack_reader *read,
                       const void *memory) {
    word code = 0;
    for (word at = 0; at < most && at < count; at++, code >>= 8) {
        if (at % 4 == 0)
            code = read(memory, address + at);
        if (matches(code))
            return true;
    }
    return false;
}

/* Whether the bytes before the address are a call: a direct one, or one through a register or memory. */
UNWINDER bool follows_call(word address, stack_reader *read, const void *memory) {
    word before = read(memory, address - sizeof(word));
    return (uint8_t)(before >> 24) == 0xe8 || (before >> 48 & 0xf8ff) == 0xd0ff ||
           (before >> 40 & 0xf8ff) == 0x50ff || (before >> 16 & 0xf8ff) == 0x90ff ||
           (before >> 16 & 0xffff) == 0x15ff;
}

/* For code that keeps a frame pointer. `top` is the word at the stack pointer. A frame may end in an unused
 * slot with an old return address, so that alone proves nothing. */
UNWINDER enum frame_state state_of_frame(word ip, word top, stack_reader *read, const void *memory) {
    word around = read(memory, ip - 1), code = around >> 8;
    if (starts_frame(around))
        return FRAME_HAS_ONLY_LINK;
    /* V8 returns with "jg +3; ret $N; pop %r10", since a function may have more arguments than it declares.
     */
    if (is_return(code) || starts_frame(code) || (code & THREE_BYTES) == 0xc2037f)
        return FRAME_IS_ABSENT;
    if (!follows_call(top, read, memory))
        return FRAME_IS_BUILT;
    return (uint8_t)around == POP_BP ||
                   is_ahead(starts_frame, ip, LONGEST_ENTRY_CHECK, LONGEST_ENTRY_CHECK, read, memory)
               ? FRAME_IS_ABSENT
               : FRAME_IS_BUILT;
}

/* After "pop %rbp", a compiled method polls for a safepoint and returns. Each release does it with one of:
 *
 *   cmp N(%r15), %rsp; ja slow_path; ret
 *   mov N(%r15), %r10; test %eax, (%r10); ret
 *   test %eax, N(%rip); ret */
UNWINDER bool is_in_return_poll(word code, word before) {
    return is_return(code) || (code & THREE_BYTES) == 0xa73b49 || (code & THREE_BYTES) == 0x673b49 ||
           ((uint16_t)code == 0x870f && is_return(code >> 48)) ||
           (before >> 56 == POP_BP && (uint16_t)code == 0x8b4d) || (uint32_t)code == 0xc3028541 ||
           ((uint16_t)code == 0x0585 && is_return(code >> 48));
}

/* For HotSpot's code with a frame of a known size. `prologue_left` is the distance to the prologue's end. */
UNWINDER enum frame_state state_of_hotspot_frame(word ip, word prologue_left, stack_reader *read,
                                                 const void *memory) {
    word code = read(memory, ip), before = read(memory, ip - sizeof(word));
    if (!prologue_left)
        return (uint8_t)code == POP_BP           ? FRAME_HAS_ONLY_LINK
               : is_in_return_poll(code, before) ? FRAME_IS_ABSENT
                                                 : FRAME_IS_BUILT;
    if ((before >> 56 == PUSH_BP && (sets_frame_pointer(code) || lowers_stack_pointer(code))) ||
        starts_frame(before >> 32))
        return FRAME_HAS_ONLY_LINK;
    if (is_ahead(lowers_stack_pointer, ip, prologue_left, LONGEST_HOTSPOT_PROLOGUE, read, memory))
        return FRAME_IS_ABSENT;
    /* "mov %rbp, N(%rsp)" */
    return (uint32_t)code == 0x246c8948 || (uint32_t)code == 0x24ac8948 ? FRAME_LACKS_LINK : FRAME_IS_BUILT;
}

/* A stub either has no frame, or pushes all that is in it, so here a return address on top is proof. */
UNWINDER enum frame_state state_of_hotspot_stub(word ip, word top, stack_reader *read, const void *memory) {
    word around = read(memory, ip - 1);
    return starts_frame(around)                                        ? FRAME_HAS_ONLY_LINK
           : is_return(around >> 8) || follows_call(top, read, memory) ? FRAME_IS_ABSENT
                                                                       : FRAME_IS_BUILT;
}
