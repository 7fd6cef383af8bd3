/* Lays out the heap (compiler/abi/heap.h), and builds its initial image. */
#pragma once

#include "compiler/abi/pool.h"
#include "compiler/abi/program.h"
#include "compiler/base/dictionary.h"

enum {
    CACHE_LINE = 64
};

struct heap_builder {
    struct arena *arena;
    VECTOR(struct heap_datum {
        word ref;
        const void *bytes;
        size_t size;
    }) data;
    word data_end, end;
    struct dictionary strings;
};

void heap_open(struct heap_builder *heap, struct arena *arena);
/* Reserves room for initialized data. The bytes are copied only by heap_finish(), so the caller may still
 * change them. */
word heap_add_data(struct heap_builder *heap, const void *bytes, size_t size);
/* Reserves zeroed memory that starts on a cache line. */
word heap_add_zeroes(struct heap_builder *heap, size_t size);
/* Adds a constant string. Equal strings share a ref. */
word heap_add_string(struct heap_builder *heap, const char *text);
/* Builds the initial contents of the heap, and stores them in program->image. */
void heap_finish(struct heap_builder *heap, const struct control *control, const struct pool *pool,
                 struct program *program);

size_t round_up(size_t size, size_t unit);
size_t power_of_two_from(size_t least);
/* Returns a new struct string of STRING_SIZE(capacity) bytes. */
struct string *make_string(struct arena *arena, const char *text, size_t capacity);
