/* What the text routines are built from: ways to append to a sink.
 *
 * The put_ functions return 1 if they had to cut the text and 0 if not, so that a routine that calls
 * several counts one loss. They take one frame, and leave text_work alone. */
#pragma once

#include "runtime/lib/string_words.h"

/* Bytes at any ref. Up to 7 more are read. */
word put_bytes(word sink, word ref, word count);
word put_repeated(word sink, word byte, word count);
/* Up to 8 bytes, the first in the lowest bits. */
word put_packed(word sink, word bytes, word count);
/* As format_number. This one takes two frames. */
word put_number(word slot, word sink, word value, word conversion);

/* Told the truth, clang would move such a word byte by byte in BPF. On x86-64 the verifier does not mind. */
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

/* Also zeroes what lies behind the text. */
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
/* Of the `count` bytes at a ref, how many come before a NUL. It stores a NUL behind them all. */
INLINE word length_before_nul(word ref, word count) {
    return bpf_probe_read_kernel_str(heap_at(ref), at_most(count, MOST_BLOCK_BYTES) + 1, heap_at(ref)) - 1;
}

INLINE long read_memory(void *to, word size, word address, bool from_user) {
    if (from_user)
        return bpf_probe_read_user(to, size, (const void *)address);
    return bpf_probe_read_kernel(to, size, (const void *)address);
}
#endif
