/* Compares and copies whole strings a word at a time, which works because a string's text is padded with
 * zeroes.
 *
 * Short strings use unrolled code. Long ones use a loop, which costs the caller one more call frame. */
#pragma once

#include "runtime/lib/lib.h"

enum {
    MOST_BLOCK_BYTES = 32 * 1024, /* of one copy_block; well within HEAP_SLACK */
    INLINE_STRING_WORDS = 4,      /* that are compared without a loop */
    WORDS_PER_STEP = 8,           /* of a loop over a long string */
    SHORT_STRING_WORDS = 8,       /* up to here a loop is faster than a helper call */
};

/* Multiplying a byte by this fills a word with that byte. */
#define EACH_BYTE ((word)0x0101010101010101)

/* Non-zero if the word has a NUL. Its lowest set bit is the top bit of the first NUL. */
INLINE word nul_marks(word bytes) {
    return (bytes - EACH_BYTE) & ~bytes & 0x80 * EACH_BYTE;
}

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

/* Compares some words of two strings of equal length, and stops at a difference. `pair` holds one string's
 * ref in each half. */
__attribute__((unused)) static long compare_step(word index, const word *pair) {
    word start = index * WORDS_PER_STEP * sizeof(word), left = *HEAP(word, *pair) - start;
    const word *ours = HEAP(word, *pair + start), *theirs = HEAP(word, (*pair >> 32) + start);
    word difference = 0;
#pragma GCC unroll 8
    for (word at = 0; at < WORDS_PER_STEP; at++) {
        if ((int64_t)left <= (int64_t)(at * sizeof(word)))
            break;
        difference |= ours[1 + at] ^ theirs[1 + at];
    }
    return stop_if(difference);
}

INLINE bool equal_string_words(word left, word right) {
    const word *left_words = HEAP_ALIGNED(word, left), *right_words = HEAP_ALIGNED(word, right);
    word length = left_words[0];
    if (length != right_words[0])
        return false;
    if (length > INLINE_STRING_WORDS * sizeof(word)) {
        /* The strings are equal if the loop gets past their last word. */
        word steps = (words_of(length) + WORDS_PER_STEP - 1) / WORDS_PER_STEP + 1;
        return repeat(steps, compare_step, (uint32_t)left | right << 32) == steps;
    }
#pragma GCC unroll 4
    for (word index = 0; index < INLINE_STRING_WORDS; index++) {
        if (length <= index * sizeof(word))
            break;
        if (left_words[1 + index] != right_words[1 + index])
            return false;
    }
    return true;
}

/* Copies a string to a buffer that has room for it. Returns the size copied, a multiple of 8. */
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
