/* One printf conversion, packed into a word so that a routine can take it as an argument.
 *
 * Formats are parsed when the script is compiled (compiler/text/format.h); no executor reads one. */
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
};

#define CONVERSION_LETTER(conversion) ((conversion)&0xff)
#define CONVERSION_WIDTH(conversion) ((conversion) >> 16 & 0xffff)
#define CONVERSION_PRECISION(conversion) ((conversion) >> 32 & 0xffff)
