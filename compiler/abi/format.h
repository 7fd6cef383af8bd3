/* One printf conversion, packed into a word so that a routine can take it as an argument.
 *
 * Formats are parsed when the script is compiled (compiler/text/format.h), never by a running handler. */
#pragma once

#include "compiler/abi/heap.h"

/* Bits 0-7 are the conversion's letter. */
enum conversion_flag {
    CONVERSION_LEFT = 1 << 8,
    CONVERSION_ZERO = 1 << 9,
    CONVERSION_PLUS = 1 << 10,
    CONVERSION_SPACE = 1 << 11,
    CONVERSION_ALTERNATE = 1 << 12,
    CONVERSION_HAS_WIDTH = 1 << 13,
    CONVERSION_HAS_PRECISION = 1 << 14,
    CONVERSION_FILTERED = 1 << 15, /* see enum format_filter */
};

enum {
    CONVERSION_UNSHOWN = 'n', /* the letter of a number that is a field of a row, but not part of its text */
    WIDTH_SHIFT = 16,
    PRECISION_SHIFT = 32,
    MOST_FIELD_BYTES = 8192,  /* greater widths and precisions count as this */
    MOST_MEMORY_BYTES = 4096, /* %m and %M fail for more */
};

#define CONVERSION_LETTER(conversion) ((conversion)&0xff)
#define CONVERSION_WIDTH(conversion) ((conversion) >> WIDTH_SHIFT & 0xffff)
#define CONVERSION_PRECISION(conversion) ((conversion) >> PRECISION_SHIFT & 0xffff)

static inline bool conversion_reads_memory(word conversion) {
    return CONVERSION_LETTER(conversion) == 'm' || CONVERSION_LETTER(conversion) == 'M';
}

/* Whether the conversion's output may contain a NUL. A sprintf with it then needs string_end_at_nul. */
static inline bool conversion_may_give_nul(word conversion) {
    word letter = CONVERSION_LETTER(conversion);
    return letter == 'b' || letter == 'm' || (letter == 'c' && !(conversion & CONVERSION_ALTERNATE)) ||
           ((letter == 's' || letter == 'M') && (conversion & CONVERSION_ZERO));
}
