/* Stores the data that handles, rests and other placeholders represent, until nothing refers to it any
 * more. */
#include "runtime/symbols/inside.h"

#include <string.h>

struct kept *find_kept(struct symbols *symbols, word key) {
    return word_map_get(&symbols->kept, key);
}

struct kept *resize_kept(struct symbols *symbols, word key, size_t size) {
    struct kept *kept = find_kept(symbols, key);
    symbols->bytes += sizeof *kept + size - (kept ? sizeof *kept + kept->size : 0);
    kept = resize_block(kept, sizeof *kept + size);
    *kept = (struct kept){.generation = symbols->generation, .size = size};
    word_map_put(&symbols->kept, key, kept);
    return kept;
}

struct kept *keep(struct symbols *symbols, word key, const void *bytes, size_t size) {
    struct kept *kept = find_kept(symbols, key);
    if (!kept) {
        kept = resize_kept(symbols, key, size);
        if (size)
            memcpy(kept->words, bytes, size);
    }
    kept->generation = symbols->generation;
    return kept;
}

const char *keep_text(struct symbols *symbols, word key, const char *text) {
    return (const char *)keep(symbols, key, text, strlen(text) + 1)->words;
}

const char *kept_text(struct symbols *symbols, word key) {
    const struct kept *kept = find_kept(symbols, key);
    return kept ? (const char *)kept->words : NULL;
}
