#include "compiler/base/dictionary.h"

#include <inttypes.h>
#include <stdint.h>
#include <string.h>

static struct dictionary_entry *entry_for(const struct dictionary *dictionary, const char *key) {
    uint64_t hash = 0xcbf29ce484222325U;
    for (const char *c = key; *c; c++)
        hash = (hash ^ (unsigned char)*c) * 0x100000001b3U;
    for (hash ^= hash >> 32;; hash++) {
        struct dictionary_entry *entry = &dictionary->entries[hash & (dictionary->capacity - 1)];
        if (!entry->key || strcmp(entry->key, key) == 0)
            return entry;
    }
}

void *dictionary_get(const struct dictionary *dictionary, const char *key) {
    return dictionary->count ? entry_for(dictionary, key)->value : NULL;
}

void dictionary_put(struct arena *arena, struct dictionary *dictionary, const char *key, void *value) {
    if (dictionary->count * 2 >= dictionary->capacity) {
        struct dictionary old = *dictionary;
        dictionary->capacity = old.capacity ? old.capacity * 4 : 16;
        dictionary->entries = arena_array(arena, struct dictionary_entry, dictionary->capacity);
        for (size_t i = 0; i < old.capacity; i++)
            if (old.entries[i].key)
                *entry_for(dictionary, old.entries[i].key) = old.entries[i];
    }
    struct dictionary_entry *entry = entry_for(dictionary, key);
    dictionary->count += !entry->key;
    *entry = (struct dictionary_entry){key, value};
}

const char *address_key(struct arena *arena, uint64_t address) {
    return arena_printf(arena, "%" PRIx64, address);
}
