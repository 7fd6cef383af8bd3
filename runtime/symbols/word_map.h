/* A hash table from words to pointers. Unlike a dictionary it can give its memory back. A zeroed one is
 * empty. */
#pragma once

#include "compiler/abi/heap.h"

struct word_map {
    struct word_entry {
        word key;
        void *value; /* NULL in an unused entry */
    } * entries;
    size_t count, capacity;
};

/* As realloc. Running out of memory ends the process with a message, as it does in an arena. */
void *resize_block(void *block, size_t size) __attribute__((returns_nonnull));

/* Returns NULL for an absent key. */
void *word_map_get(const struct word_map *map, word key);
void word_map_put(struct word_map *map, word key, void *value);
/* Removes and frees each value for which `stays` is false. */
void word_map_filter(struct word_map *map, bool (*stays)(void *value, void *data), void *data);
/* Frees the values too. */
void word_map_free(struct word_map *map);

/* The map must not grow meanwhile. */
#define word_map_each(entry, map)                                          \
    for (const struct word_entry *entry = (map)->entries;                  \
         (entry) && (entry) < (map)->entries + (map)->capacity; (entry)++) \
        if ((entry)->value)
