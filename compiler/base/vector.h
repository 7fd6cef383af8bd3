/* Growable arrays in an arena. A zeroed vector is empty. */
#pragma once

#include "compiler/base/arena.h"

#define VECTOR(type)            \
    struct {                    \
        type *items;            \
        size_t count, capacity; \
    }

/* Evaluates the item first, so that computing it may push to the same vector. */
#define vector_push(arena, vector, ...)                                                                \
    do {                                                                                               \
        __typeof__(*(vector)->items) pushed_ = (__VA_ARGS__);                                          \
        if ((vector)->count >= (vector)->capacity)                                                     \
            (vector)->items = arena_grow(arena, (vector)->items, (vector)->count, &(vector)->capacity, \
                                         sizeof(__typeof__(pushed_)));                                 \
        (vector)->items[(vector)->count++] = pushed_;                                                  \
    } while (0)

/* `item` points at each element in turn. The vector must not grow meanwhile. */
#define vector_each(item, vector)                              \
    for (__typeof__(*(vector)->items) *item = (vector)->items; \
         (item) && (item) < (vector)->items + (vector)->count; (item)++)

#define vector_last(vector) ((vector)->items[(vector)->count - 1])

typedef VECTOR(const char *) string_list;
