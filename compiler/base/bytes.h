/* Reads numbers from a range of bytes that may be malformed. Reading past the end gives zeroes. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct bytes {
    const uint8_t *next, *end;
};

/* Reads a little-endian number of `size` bytes. */
static inline uint64_t take_fixed(struct bytes *bytes, size_t size) {
    uint64_t value = 0;
    for (size_t i = 0; i < size && bytes->next < bytes->end; i++)
        value |= (uint64_t)*bytes->next++ << 8 * i;
    return value;
}

/* Reads a LEB128 number. */
static inline uint64_t take_variable(struct bytes *bytes, bool is_signed) {
    uint64_t value = 0;
    for (unsigned shift = 0;; shift += 7) {
        uint64_t byte = take_fixed(bytes, 1);
        value |= shift < 64 ? (byte & 0x7f) << shift : 0;
        if (!(byte & 0x80))
            return is_signed && byte & 0x40 && shift < 57 ? value | UINT64_MAX << (shift + 7) : value;
    }
}

static inline struct bytes bytes_from(struct bytes bytes, uint64_t offset) {
    return (struct bytes){offset < (uint64_t)(bytes.end - bytes.next) ? bytes.next + offset : bytes.end,
                          bytes.end};
}

/* Reads a LEB128 size, and returns the block of that many bytes that follows it. */
static inline struct bytes take_block(struct bytes *bytes) {
    uint64_t size = take_variable(bytes, false);
    const uint8_t *start = bytes->next;
    *bytes = bytes_from(*bytes, size);
    return (struct bytes){start, bytes->next};
}
