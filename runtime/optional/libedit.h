/* Valid after load_library(&libedit_library). */
#pragma once

#include "runtime/optional/library.h"

#include <histedit.h>

// clang-format off
#define LIBEDIT_SYMBOLS(SYMBOL) \
    SYMBOL(el_beep) \
    SYMBOL(el_gets) \
    SYMBOL(el_init) \
    SYMBOL(el_insertstr) \
    SYMBOL(el_line) \
    SYMBOL(el_push) \
    SYMBOL(el_set) \
    SYMBOL(el_source) \
    SYMBOL(history) \
    SYMBOL(history_init)
// clang-format on

extern struct libedit_symbols { LIBEDIT_SYMBOLS(SYMBOL_POINTER) } libedit;
extern const struct optional_library libedit_library;
