#pragma once

#include "compiler/base/arena.h"

#include <stdbool.h>

/* Constant data for the heap. It may land at any multiple of 8, so its own offsets are relative. */
struct blob {
    const void *bytes;
    size_t size;
};
