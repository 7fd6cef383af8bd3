#include "runtime/export/escapes.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <unistr.h>

/* Whether the text starts with what `convert` writes for a byte. */
static bool looks_escaped(const char *text, size_t available) {
    if (available < strlen("\\xff") || memcmp(text, "\\x", 2) != 0)
        return false;
    return memcmp(text + 2, "5c", 2) == 0 ||
           (text[2] && strchr("89abcdef", text[2]) && text[3] && strchr("0123456789abcdef", text[3]));
}

static byte_list convert(struct arena *arena, const char *text, size_t length, bool is_key) {
    byte_list valid = {0};
    for (const char *end = text + length; text < end;) {
        ucs4_t character;
        /* It is negative where no valid character starts. */
        int size = is_key && looks_escaped(text, end - text)
                       ? -1
                       : u8_mbtoucr(&character, (const uint8_t *)text, end - text);
        char escape[sizeof "\\xff"] = "";
        if (size < 0)
            snprintf(escape, sizeof escape, "\\x%02x", (unsigned char)*text++);
        for (const char *c = escape; *c; c++)
            vector_push(arena, &valid, *c);
        while (size-- > 0)
            vector_push(arena, &valid, *text++);
    }
    vector_push(arena, &valid, '\0');
    valid.count--;
    return valid;
}

byte_list to_valid_utf8(struct arena *arena, const char *text, size_t length) {
    return convert(arena, text, length, false);
}

const char *key_to_valid_utf8(struct arena *arena, const char *key) {
    return convert(arena, key, strlen(key), true).items;
}
