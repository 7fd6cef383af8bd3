/* A compiled regular expression: a DFA over classes of bytes.
 *
 * Each state stands for a list of NFA threads. To find the text of the groups, a matcher records the states
 * that it passes. It then walks back from the accepting thread, each time to the thread that the current one
 * came from. */
#pragma once

#include "compiler/abi/heap.h"

enum {
    REGEX_MAX_GROUPS = 26, /* including group 0 */
    REGEX_END_CLASS = 0,   /* the end of the input; also the class of NUL */

    REGEX_DEAD = 0,    /* the state from which no match is possible */
    REGEX_MATCHED = 1, /* without captures, the only state that accepts */
    REGEX_TAG_BITS = 2 * REGEX_MAX_GROUPS,
};

/* A thread's origin is a word. Bit 2n says that it just entered group n, and bit 2n+1 that it left it.
 * Above these tags is the index, in the previous state, of the thread that it came from. */
#define REGEX_ORIGIN(thread, tags) ((word)(thread) << REGEX_TAG_BITS | (tags))

/* Offsets are from the start of this header. */
struct regex_table {
    uint32_t class_count, group_count;
    uint32_t start_state;
    uint32_t start_origins; /* offset of the origins of the start state's threads */
    uint32_t accepting;     /* offset of a uint16_t for each state: its accepting thread plus 1, or 0 */
    uint32_t origins;       /* offset of a uint32_t for each transition: the offset of its target's origins */
    uint8_t class_of[256];
    uint16_t transitions[]; /* the next state, by state and then by class */
};
