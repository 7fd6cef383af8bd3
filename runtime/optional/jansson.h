/* Valid after load_library(&jansson_library). */
#pragma once

#include "runtime/optional/library.h"

#include <jansson.h>

#define JANSSON_SYMBOLS(SYMBOL)   \
    SYMBOL(json_array)            \
    SYMBOL(json_array_append_new) \
    SYMBOL(json_array_get)        \
    SYMBOL(json_array_size)       \
    SYMBOL(json_delete)           \
    SYMBOL(json_dumpf)            \
    SYMBOL(json_integer)          \
    SYMBOL(json_integer_value)    \
    SYMBOL(json_loadb)            \
    SYMBOL(json_null)             \
    SYMBOL(json_object)           \
    SYMBOL(json_object_get)       \
    SYMBOL(json_object_iter)      \
    SYMBOL(json_object_iter_key)  \
    SYMBOL(json_object_iter_next) \
    SYMBOL(json_object_set_new)   \
    SYMBOL(json_pack)             \
    SYMBOL(json_string_length)    \
    SYMBOL(json_string_value)     \
    SYMBOL(json_stringn)          \
    SYMBOL(json_unpack)

extern struct jansson_symbols { JANSSON_SYMBOLS(SYMBOL_POINTER) } jansson;
extern const struct optional_library jansson_library;
