/* The shape of a histogram. It is freestanding, since format_histogram reads one from the heap. */
#pragma once

#include "compiler/abi/heap.h"

struct histogram {
    bool is_linear;
    int64_t low, high, step;
    unsigned bucket_count; /* a linear one has a bucket for values below `low` first, and for the rest last */
};
