/* A Thompson NFA, which is the step between the text of a regular expression and its DFA. */
#pragma once

#include "compiler/abi/heap.h"
#include "compiler/base/vector.h"

enum {
    NFA_MAX_NODES = 4000 /* so that the index of a thread fits in REGEX_ORIGIN */
};

struct byte_set {
    word bits[4];
};

static inline bool byte_set_has(const struct byte_set *set, unsigned byte) {
    return set->bits[byte / 64] >> byte % 64 & 1;
}

enum nfa_kind {
    NFA_ACCEPT,
    NFA_BYTE,
    NFA_START, /* ^ */
    NFA_END,   /* $ */
    NFA_FORK,  /* prefers `next` to `other` */
    NFA_TAG,
};

struct nfa_node {
    enum nfa_kind kind;
    unsigned next, other;
    unsigned tag; /* 2n enters group n, and 2n+1 leaves it */
    const struct byte_set *bytes;
};

struct nfa {
    VECTOR(struct nfa_node) nodes; /* the first is the only NFA_ACCEPT */
    unsigned start;
    unsigned group_count; /* including group 0; 0 without captures */
};

/* Returns NULL on success, or a message that says what is wrong with the pattern. */
const char *build_nfa(struct arena *arena, const char *pattern, bool captures, struct nfa *nfa);
