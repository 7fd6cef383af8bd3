/* All memory of one compilation comes from one arena and is freed at once. */
#pragma once

#include <stdarg.h>
#include <stddef.h>

#define PRINTF_LIKE(format_index, first_argument) \
    __attribute__((format(printf, format_index, first_argument)))
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* A zeroed arena is empty and ready. */
struct arena {
    struct arena_chunk *chunks;
    char *next;
    size_t room;
    struct arena_cleanup *cleanups;
};

/* Returns zeroed memory. If memory runs out, it prints a message and ends the process. */
void *arena_alloc(struct arena *arena, size_t size) __attribute__((returns_nonnull));
#define arena_new(arena, type) ((type *)arena_alloc(arena, sizeof(type)))
#define arena_array(arena, type, count) ((type *)arena_alloc(arena, sizeof(type) * (count)))

void *arena_copy(struct arena *arena, const void *bytes, size_t size);
char *arena_strdup(struct arena *arena, const char *text);
char *arena_strndup(struct arena *arena, const char *text, size_t length);
char *arena_printf(struct arena *arena, const char *format, ...) PRINTF_LIKE(2, 3);
char *arena_vprintf(struct arena *arena, const char *format, va_list arguments) PRINTF_LIKE(2, 0);

/* Makes arena_free() call release(resource), for resources that libraries allocate. The resource that was
 * registered last is released first. */
void arena_defer(struct arena *arena, void (*release)(void *), void *resource);
void arena_free(struct arena *arena);

/* Returns a larger copy of `items`, with room for `count` + 1 items. vector.h uses this. */
void *arena_grow(struct arena *arena, void *items, size_t count, size_t *capacity, size_t item_size);
