#include "runtime/export/utf8.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

/* 0 if no valid character starts there. */
static size_t character_length(const unsigned char *bytes, size_t available) {
    static const uint32_t least_of_length[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
    if (*bytes < 0x80)
        return 1;
    size_t length = __builtin_clz(~((uint32_t)*bytes << 24));
    if (length < 2 || length > 4 || length > available)
        return 0;
    uint32_t code = *bytes & (0x7f >> length);
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (bytes[i] & 0x3f);
    }
    return code < least_of_length[length] || code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff) ? 0
                                                                                                   : length;
}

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
        size_t size = is_key && looks_escaped(text, end - text)
                          ? 0
                          : character_length((const unsigned char *)text, end - text);
        char escape[sizeof "\\xff"] = "";
        if (!size)
            snprintf(escape, sizeof escape, "\\x%02x", (unsigned char)*text++);
        for (const char *c = escape; *c; c++)
            vector_push(arena, &valid, *c);
        while (size--)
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
