#pragma once

#include "compiler/base/arena.h"

#include <stdbool.h>

/* Constant data for the heap. It may be put at any multiple of 8, so offsets within it count from its
 * start. */
struct blob {
    const void *bytes;
    size_t size;
};
