/* The shape of a histogram. This header is also compiled for BPF, as format_histogram reads a shape from the
 * heap. */
#pragma once

#include "compiler/abi/heap.h"

struct histogram {
    bool is_linear;
    int64_t low, high, step;
    unsigned bucket_count; /* if linear, the first is for values below the range, and the last for above */
};
