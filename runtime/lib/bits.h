/* Arithmetic on the bits of a word, without branches, which is cheapest to run and to verify. */
#pragma once

#include "runtime/lib/lib.h"

INLINE word magnitude(word value) {
    word sign = (word)((int64_t)value >> 63);
    return (value ^ sign) - sign;
}

INLINE word bit_length(word value) {
    for (int shift = 1; shift < 64; shift *= 2)
        value |= value >> shift;
    value -= value >> 1 & 0x5555555555555555;
    value = (value & 0x3333333333333333) + (value >> 2 & 0x3333333333333333);
    return ((value + (value >> 4)) & 0x0f0f0f0f0f0f0f0f) * 0x0101010101010101 >> 56;
}
