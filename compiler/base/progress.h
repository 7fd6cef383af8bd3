/* Lets slow work record what it is doing, so that another thread can show the progress. Recording is
 * cheap. */
#pragma once

#include <stddef.h>

struct progress {
    const char *activity; /* a literal, such as "reading DWARF" */
    size_t done, total;   /* the total is 0 if unknown */
};

void progress_count(const char *activity, size_t done, size_t total);

static inline void progress_note(const char *activity) {
    progress_count(activity, 0, 0);
}

struct progress progress_now(void);
