/* Valid after load_library(&debuginfod_library). */
#pragma once

#include "runtime/optional/library.h"

#include <elfutils/debuginfod.h>

#define DEBUGINFOD_SYMBOLS(SYMBOL) \
    SYMBOL(debuginfod_begin)       \
    SYMBOL(debuginfod_end)         \
    SYMBOL(debuginfod_find_debuginfo)

extern struct debuginfod_symbols { DEBUGINFOD_SYMBOLS(SYMBOL_POINTER) } debuginfod;
extern const struct optional_library debuginfod_library;
