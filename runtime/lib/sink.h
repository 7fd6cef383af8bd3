/* Functions that append to a sink, from which the text routines are built.
 *
 * The put_ functions return 1 if they had to cut the text and 0 if not, so that a routine that calls several
 * counts one loss. They use one call frame, and do not touch slot.text_work. */
#pragma once

#include "runtime/lib/string_words.h"

/* Appends bytes from any ref, aligned or not. It may read up to 7 bytes past them. */
word put_bytes(word sink, word ref, word count);
word put_repeated(word sink, word byte, word count);
/* Appends up to 8 bytes from a word, starting with its lowest bits. */
word put_packed(word sink, word bytes, word count);
/* Appends a number as format_number does. Uses two call frames. */
word put_number(word slot, word sink, word value, word conversion);

/* For BPF the type is not declared unaligned, or clang would move it byte by byte. On x86-64 the verifier
 * accepts unaligned accesses. */
#ifdef __bpf__
typedef word __attribute__((may_alias)) unaligned_word;
#else
typedef word __attribute__((aligned(1), may_alias)) unaligned_word;
#endif

/* One of the slot's work areas, as a `type`. */
#define SLOT_WORK(type, slot_ref, area)                                                          \
    ({                                                                                           \
        _Static_assert(sizeof(type) <= sizeof(((struct slot *)0)->area), #type " does not fit"); \
        (type *)HEAP_ALIGNED(struct slot, slot_ref)->area;                                       \
    })
#define TEXT_WORK(type, slot_ref) SLOT_WORK(type, slot_ref, text_work)

INLINE word length_of(word string) {
    return HEAP_ALIGNED(struct string, SINK_REF(string))->length;
}

INLINE word text_of(word string) {
    return SINK_REF(string) + sizeof(struct string);
}

INLINE word room_in(word sink) {
    word length = length_of(sink);
    return SINK_CAPACITY(sink) > length ? SINK_CAPACITY(sink) - length : 0;
}

/* Also zeroes the 8 bytes after the text. */
INLINE void set_length(word string, word length) {
    HEAP_ALIGNED(struct string, SINK_REF(string))->length = length;
    *HEAP(unaligned_word, text_of(string) + length) = 0;
}

INLINE word count_if_cut(word slot, word was_cut) {
    if (was_cut)
        count_loss(slot, LOSS_CUT_STRING);
    return 0;
}

#ifdef __bpf__
/* Returns how many of the `count` bytes at a ref come before a NUL. It may store a NUL after those `count`
 * bytes. */
INLINE word length_before_nul(word ref, word count) {
    return bpf_probe_read_kernel_str(heap_at(ref), at_most(count, MOST_BLOCK_BYTES) + 1, heap_at(ref)) - 1;
}

INLINE long read_memory(void *to, word size, word address, bool from_user) {
    if (from_user)
        return bpf_probe_read_user(to, size, (const void *)address);
    return bpf_probe_read_kernel(to, size, (const void *)address);
}
#endif
