#include "runtime/export/utf8.h"

#include <stdint.h>
#include <stdio.h>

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

byte_list to_valid_utf8(struct arena *arena, const char *text, size_t length) {
    byte_list valid = {0};
    for (const char *end = text + length; text < end;) {
        size_t size = character_length((const unsigned char *)text, end - text);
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
