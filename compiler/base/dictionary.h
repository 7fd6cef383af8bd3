/* A hash table from strings to pointers, in an arena. A zeroed dictionary is empty. */
#pragma once

#include "compiler/base/arena.h"

#include <stdint.h>

struct dictionary {
    struct dictionary_entry {
        const char *key; /* NULL in an unused entry */
        void *value;
    } * entries;
    size_t count, capacity;
};

/* Turns an address into a string, for use as a dictionary's key. */
const char *address_key(struct arena *arena, uint64_t address);

/* Returns NULL for an absent key. */
void *dictionary_get(const struct dictionary *dictionary, const char *key);

/* The key is not copied. */
void dictionary_put(struct arena *arena, struct dictionary *dictionary, const char *key, void *value);
