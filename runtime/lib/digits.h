/* Appends numbers without flags or widths, 8 digits at a time. The sink must have room for BARE_NUMBER_ROOM.
 */
#pragma once

#include "runtime/lib/field.h"
#include "runtime/lib/sink.h"

enum {
    BARE_NUMBER_ROOM = sizeof "0xffffffffffffffff" - 1
};

#define WORD_OF_DECIMALS ((word)100000000)

/* Returns all 8 decimal digits of a value below WORD_OF_DECIMALS, packed (field.h). Each step splits every
 * lane of the word in two, dividing by 10,000, 100 or 10 with a multiplication and a shift. */
INLINE word packed_decimal(word value) {
    word upper = value * 109951163 >> 40;
    word fours = upper | (value - upper * 10000) << 32;
    upper = fours * 10486 >> 20 & 0x0000007f0000007f;
    word twos = upper | (fours - upper * 100) << 16;
    upper = twos * 103 >> 10 & 0x000f000f000f000f;
    return (upper | (twos - upper * 10) << 8) + '0' * EACH_BYTE;
}

/* Counts the leading zeros among 8 packed digits. The last digit is never counted. */
INLINE word leading_zeros(word digits) {
    word nonzero = (digits ^ '0' * EACH_BYTE) | (word)1 << 56;
    return (((nonzero - 1) & ~nonzero) >> 7 & EACH_BYTE) * EACH_BYTE >> 56;
}

/* Appends up to 16 packed digits, without leading zeros. `upper` is 0 if `lower` holds them all. */
INLINE void put_digits(word sink, word length, word upper, word lower) {
    word first = upper ? upper : lower, zeros = leading_zeros(first);
    *HEAP(unaligned_word, text_of(sink) + length) = first >> zeros * 8;
    length += sizeof(word) - zeros;
    if (upper) {
        *HEAP(unaligned_word, text_of(sink) + length) = lower;
        length += sizeof(word);
    }
    set_length(sink, length);
}

INLINE void put_hex(word sink, word value, bool has_prefix) {
    word length = length_of(sink);
    *HEAP(unaligned_word, text_of(sink) + length) = PACK('0', 'x');
    put_digits(sink, length + (has_prefix ? 2 : 0), value >> 32 ? packed_hex(value >> 32, TO_LOWER_CASE) : 0,
               packed_hex(value, TO_LOWER_CASE));
}

/* For a value of at most 16 digits. */
INLINE void put_decimal(word sink, word value) {
    if (value < 10) {
        word length = length_of(sink);
        *HEAP(unaligned_word, text_of(sink) + length) = '0' + value;
        HEAP_ALIGNED(struct string, SINK_REF(sink))->length = length + 1;
        return;
    }
    if (value < WORD_OF_DECIMALS)
        return put_digits(sink, length_of(sink), 0, packed_decimal(value));
    put_digits(sink, length_of(sink), packed_decimal(value / WORD_OF_DECIMALS),
               packed_decimal(value % WORD_OF_DECIMALS));
}
