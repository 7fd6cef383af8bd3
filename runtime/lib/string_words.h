/* Whole strings, a word at a time: the zeroes behind a string's text make that exact.
 *
 * The verifier walks each of these loops max_string_words() times wherever it is inlined, so call them
 * from a small global function rather than from the body of another loop. */
#pragma once

#include "runtime/lib/lib.h"

enum {
    MOST_BLOCK_BYTES = 32 * 1024, /* of one copy_block; well within HEAP_SLACK */
    SHORT_STRING_WORDS = 8,       /* up to here a loop is faster than a helper call */
};

INLINE word words_of(word bytes) {
    return (bytes + 7) / 8;
}

/* `value`, but at most `limit`, in a way that the verifier can follow. */
INLINE word at_most(word value, word limit) {
#ifdef __bpf__
    __asm__("if %0 <= %1 goto +1; %0 = %1" : "+r"(value) : "r"(limit));
    return value;
#else
    return value < limit ? value : limit;
#endif
}

/* Copies between two refs. */
INLINE void copy_block(word to, word from, word size) {
#ifdef __bpf__
    bpf_probe_read_kernel(heap_at(to), at_most(size, MOST_BLOCK_BYTES), heap_at(from));
#else
    __builtin_memmove(heap_at(to), heap_at(from), size);
#endif
}

INLINE word hash_word(word hash, word value) {
    hash = (hash ^ value) * 0x9e3779b97f4a7c15;
    return hash ^ hash >> 32;
}

/* Mixes a string into `hash`. */
INLINE word hash_string_words(word hash, word string) {
    const word *words = HEAP_ALIGNED(word, string);
    word count = at_most(words_of(words[0]), max_string_words());
    for (word index = 0; index < count; index++)
        hash = hash_word(hash, words[1 + index]);
    return hash_word(hash, words[0]);
}

INLINE bool equal_string_words(word left, word right) {
    const word *left_words = HEAP_ALIGNED(word, left), *right_words = HEAP_ALIGNED(word, right);
    if (left_words[0] != right_words[0])
        return false;
    word count = at_most(words_of(left_words[0]), max_string_words());
    for (word index = 0; index < count; index++)
        if (left_words[1 + index] != right_words[1 + index])
            return false;
    return true;
}

/* Copies a string to a place with room for it. Returns the size copied, a multiple of 8. */
INLINE word copy_string_words(word to, word from) {
    const word *from_words = HEAP_ALIGNED(word, from);
    word count = words_of(from_words[0]);
    if (count > SHORT_STRING_WORDS) {
        copy_block(to, from, 8 + count * 8);
    } else {
        /* Volatile, or clang would call a memmove that BPF lacks. */
        volatile word *to_words = HEAP_ALIGNED(word, to);
#pragma GCC unroll 9
        for (word index = 0; index <= SHORT_STRING_WORDS; index++) {
            to_words[index] = from_words[index];
            if (index == count)
                break;
        }
    }
    return 8 + count * 8;
}
