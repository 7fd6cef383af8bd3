/* Near matches for a misspelt name. */
#pragma once

#include "compiler/base/arena.h"

enum {
    MAX_NEAR_MATCHES = 4
};

/* To use it, set `wanted`, zero the other fields, and call near_matches_offer() for each candidate. */
struct near_matches {
    const char *wanted;
    size_t count;
    const char *best[MAX_NEAR_MATCHES]; /* the nearest so far, which are all equally near */
    size_t distance;
};

/* The name is not copied. */
void near_matches_offer(struct near_matches *matches, const char *name);

/* Returns "did you mean a, b or c?", or NULL if nothing came near. */
const char *near_matches_hint(struct arena *arena, const struct near_matches *matches);
