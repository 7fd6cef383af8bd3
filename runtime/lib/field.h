/* The meaning of printf conversions, shared by the routines of sprintf and the printing of records.
 *
 * A conversion produces a field:   padding | prefix | zeros | body | padding | NUL
 *
 * Where the rules here differ from C's, they follow SystemTap. */
#pragma once

#include "compiler/abi/format.h"
#include "runtime/lib/string_words.h"

enum {
    MOST_DIGITS = 22 /* of a word in octal */
};

struct field {
    word left_padding, right_padding, padding_byte;
    word prefix, prefix_length; /* packed */
    word zeros;
    word body_length;
    word ends_in_nul;

    /* For a number. Its body is the last body_length bytes of `digits`. */
    word magnitude, base, letter_gap;
    char digits[3 * sizeof(word)];
};

/* Makes clang load again what it has stored in the heap. The verifier then no longer knows those values,
 * and so checks the code that follows once instead of once for each. */
#define FORGET_VALUES() __asm__ volatile("" ::: "memory")

/* Unrolling would only make more for the verifier to read. */
#ifdef __clang__
#define KEEP_LOOP _Pragma("nounroll")
#else
#define KEEP_LOOP
#endif

/* "Packed" text is up to 8 bytes in a word, the first in the lowest bits. */
#define PACK(first, second) ((word)(first) | (word)(second) << 8)

/* What to add to '0' + digit, for a digit above 9, to get a letter. */
enum letter_gap {
    TO_LOWER_CASE = 'a' - '9' - 1,
    TO_UPPER_CASE = 'A' - '9' - 1,
};

/* All 8 hexadecimal digits of `value`, packed. */
INLINE word packed_hex(uint32_t value, enum letter_gap gap) {
    word nibbles = value;
    nibbles = (nibbles | nibbles << 16) & 0x0000ffff0000ffff;
    nibbles = (nibbles | nibbles << 8) & 0x00ff00ff00ff00ff;
    nibbles = __builtin_bswap64((nibbles | nibbles << 4) & 0xf * EACH_BYTE);
    return nibbles + '0' * EACH_BYTE + ((nibbles + 6 * EACH_BYTE) >> 4 & EACH_BYTE) * gap;
}

/* A byte as C would write it between two of `quote`, packed. */
INLINE word packed_escape(uint8_t byte, uint8_t quote) {
    const word control_letters = 0x7266766e746261; /* "abtnvfr" */
    if (byte == quote || byte == '\\')
        return PACK('\\', byte);
    if (byte >= ' ' && byte <= '~')
        return byte;
    if (byte >= '\a' && byte <= '\r')
        return PACK('\\', control_letters >> (byte - '\a') * 8 & 0xff);
    return PACK('\\', '0' + byte / 64) | PACK('0' + byte / 8 % 8, '0' + byte % 8) << 16;
}

INLINE word escape_length(word packed) {
    return packed >> 16 ? 4 : packed >> 8 ? 2 : 1;
}

INLINE word excess_of(word value, word over) {
    return value - at_most(over, value);
}

/* Adds a width given by `*` to a conversion. A negative width counts as 0. */
INLINE word with_width(word conversion, int64_t width) {
    return conversion | CONVERSION_HAS_WIDTH |
           (width < 0 ? 0 : at_most(width, MOST_FIELD_BYTES)) << WIDTH_SHIFT;
}

/* Adds a precision given by `*`. A negative one counts as 0, except for %m and %M, where it counts as too
 * many bytes. */
INLINE word with_precision(word conversion, int64_t precision) {
    if (precision < 0 && !conversion_reads_memory(conversion))
        precision = 0;
    return conversion | CONVERSION_HAS_PRECISION | at_most(precision, MOST_FIELD_BYTES) << PRECISION_SHIFT;
}

INLINE void clear_field(struct field *field) {
    field->left_padding = field->right_padding = 0;
    field->prefix_length = field->zeros = field->body_length = field->ends_in_nul = 0;
    field->padding_byte = ' ';
}

INLINE void pad_field(struct field *field, word conversion) {
    FORGET_VALUES();
    word padding =
        excess_of(CONVERSION_WIDTH(conversion), field->prefix_length + field->zeros + field->body_length);
    if (conversion & CONVERSION_LEFT)
        field->right_padding = padding;
    else
        field->left_padding = padding;
    FORGET_VALUES();
}

/* For %s, %m and %M, whose 0 flag asks for a terminator. */
INLINE void lay_out_bytes(struct field *field, word length, word conversion) {
    clear_field(field);
    field->body_length = length;
    field->ends_in_nul = (conversion & CONVERSION_ZERO) / CONVERSION_ZERO;
    pad_field(field, conversion);
}

INLINE void lay_out_string(struct field *field, word length, word conversion) {
    if (conversion & CONVERSION_HAS_PRECISION)
        length = at_most(length, CONVERSION_PRECISION(conversion));
    lay_out_bytes(field, length, conversion);
}

INLINE void set_prefix(struct field *field, word packed, word length) {
    field->prefix = packed;
    field->prefix_length = length;
}

/* Lays out %b. The precision gives the size in bytes; without one, the width does. The padding is NULs. */
INLINE word lay_out_binary(struct field *field, word value, word conversion) {
    bool has_precision = conversion & CONVERSION_HAS_PRECISION;
    word size = has_precision ? CONVERSION_PRECISION(conversion) : CONVERSION_WIDTH(conversion);
    set_prefix(field, value, size == 1 || size == 2 || size == 4 ? size : sizeof(word));
    field->padding_byte = 0;
    return has_precision ? conversion : 0;
}

INLINE void choose_base_and_prefix(struct field *field, word value, word conversion) {
    word letter = CONVERSION_LETTER(conversion);
    field->magnitude = value;
    field->base = 10;
    field->letter_gap = 0;
    if (letter == 'd' || letter == 'i') {
        if ((int64_t)value < 0) {
            field->magnitude = -value;
            set_prefix(field, '-', 1);
        } else if (conversion & (CONVERSION_PLUS | CONVERSION_SPACE)) {
            set_prefix(field, conversion & CONVERSION_PLUS ? '+' : ' ', 1);
        }
    } else if (letter == 'o') {
        field->base = 8;
        if (conversion & CONVERSION_ALTERNATE)
            set_prefix(field, '0', 1);
    } else if (letter != 'u') {
        field->base = 16;
        field->letter_gap = letter == 'X' ? TO_UPPER_CASE : TO_LOWER_CASE;
        if (letter == 'p' || (conversion & CONVERSION_ALTERNATE))
            set_prefix(field, PACK('0', letter == 'X' ? 'X' : 'x'), 2);
    }
    FORGET_VALUES();
}

INLINE void write_digits(struct field *field) {
    word rest = field->magnitude, base = field->base, gap = field->letter_gap, count = 0;
    KEEP_LOOP
    do {
        word quotient = rest / base, digit = rest - quotient * base;
        count++;
        field->digits[sizeof(field->digits) - count] = (char)('0' + digit + (digit + 6) / 16 * gap);
        field->body_length = count;
        rest = quotient;
        FORGET_VALUES();
    } while (rest && count < MOST_DIGITS);
}

/* Lays out any conversion that takes a long, except %m and %M. */
INLINE void lay_out_number(struct field *field, word value, word conversion) {
    clear_field(field);
    if (CONVERSION_LETTER(conversion) == 'b') {
        conversion = lay_out_binary(field, value, conversion);
    } else if (CONVERSION_LETTER(conversion) == 'c') {
        word packed = conversion & CONVERSION_ALTERNATE ? packed_escape(value, '\'') : (uint8_t)value;
        set_prefix(field, packed, escape_length(packed));
    } else {
        choose_base_and_prefix(field, value, conversion);
        write_digits(field);
        field->zeros = excess_of(CONVERSION_PRECISION(conversion), field->body_length);
    }
    pad_field(field, conversion);
    if ((conversion & CONVERSION_ZERO) && field->body_length) {
        field->zeros += field->left_padding;
        field->left_padding = 0;
    }
    FORGET_VALUES();
}
