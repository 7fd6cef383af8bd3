#include "runtime/symbols/word_map.h"

#include "runtime/lib/string_words.h"

#include <err.h>
#include <stdlib.h>
#include <string.h>

enum {
    LEAST_CAPACITY = 16
};

void *resize_block(void *block, size_t size) {
    block = realloc(block, size ? size : 1);
    if (!block)
        errx(EXIT_FAILURE, "error: out of memory");
    return block;
}

static struct word_entry *entry_for(const struct word_map *map, word key) {
    for (word hash = hash_word(0, key);; hash++) {
        struct word_entry *entry = &map->entries[hash & (map->capacity - 1)];
        if (!entry->value || entry->key == key)
            return entry;
    }
}

static void rehash(struct word_map *map) {
    struct word_map old = *map;
    for (map->capacity = LEAST_CAPACITY; map->capacity <= 2 * map->count;)
        map->capacity *= 2;
    size_t size = map->capacity * sizeof *map->entries;
    map->entries = memset(resize_block(NULL, size), 0, size);
    word_map_each (entry, &old)
        *entry_for(map, entry->key) = *entry;
    free(old.entries);
}

void *word_map_get(const struct word_map *map, word key) {
    return map->count ? entry_for(map, key)->value : NULL;
}

void word_map_put(struct word_map *map, word key, void *value) {
    if (2 * map->count >= map->capacity)
        rehash(map);
    struct word_entry *entry = entry_for(map, key);
    map->count += !entry->value;
    *entry = (struct word_entry){key, value};
}

void word_map_filter(struct word_map *map, bool (*stays)(void *value, void *data), void *data) {
    for (size_t i = 0; i < map->capacity; i++) {
        struct word_entry *entry = &map->entries[i];
        if (entry->value && !stays(entry->value, data)) {
            free(entry->value);
            entry->value = NULL;
            map->count--;
        }
    }
    rehash(map);
}

void word_map_free(struct word_map *map) {
    word_map_each (entry, map)
        free(entry->value);
    free(map->entries);
    *map = (struct word_map){0};
}
