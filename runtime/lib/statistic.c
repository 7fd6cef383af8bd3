/* The arithmetic of statistics that is too long to generate in line.
 *
 * @variance is the sample variance, rounded down. It comes from the count, the sum and the sum of squares in
 * 128 bits, so it is exact, and does not depend on the order of the values. */
#include "compiler/abi/accumulator.h"
#include "runtime/lib/bits.h"
#include "runtime/lib/table.h"

/* BPF has no arithmetic in 128 bits. */
typedef struct squares wide;

/* Global only so that the verifier checks it once. */
word wide_quotient(word high, word low, word divisor);

INLINE wide wide_sum(wide left, wide right) {
    word low = left.low + right.low;
    return (wide){.low = low, .high = left.high + right.high + (low < left.low)};
}

INLINE wide wide_difference(wide left, wide right) {
    return (wide){.low = left.low - right.low, .high = left.high - right.high - (left.low < right.low)};
}

INLINE wide wide_product(word left, word right) {
    word left_low = (uint32_t)left, left_high = left >> 32;
    word right_low = (uint32_t)right, right_high = right >> 32;
    word first = left_high * right_low + (left_low * right_low >> 32);
    word second = left_low * right_high + (uint32_t)first;
    return (wide){.low = left * right, .high = left_high * right_high + (first >> 32) + (second >> 32)};
}

/* Long division by bytes, for a divisor below 2^56. A quotient too large for a word gives the largest. */
ROUTINE_FUNCTION word wide_quotient(word high, word low, word divisor) {
    if (high >= divisor)
        return UINT64_MAX;
    word quotient = 0, rest = high;
    for (int shift = 56; shift >= 0; shift -= 8) {
        rest = rest << 8 | (low >> shift & 0xff);
        quotient = quotient << 8 | rest / divisor;
        rest %= divisor;
    }
    return quotient;
}

INLINE void add_to_squares(struct squares *squares, wide amount) {
    *squares = wide_sum(*squares, amount);
}

ROUTINE_FUNCTION word squares_add(word slot, word ref, word value) {
    (void)slot;
    add_to_squares(HEAP(struct squares, ref), wide_product(magnitude(value), magnitude(value)));
    return 0;
}

/* `pair` holds the ref of a total in its low half, and the ref of its delta in its high half. */
static long add_word_step(word index, const word *pair) {
    *HEAP(word, *pair + index * sizeof(word)) += *HEAP(word, (*pair >> 32) + index * sizeof(word));
    return 0;
}

ROUTINE_FUNCTION word value_merge(word slot, word total, word delta, word merging) {
    (void)slot;
    word offset = 0;
    if (merging & MERGES_STATISTIC) {
        merge_statistics(HEAP(struct statistic, total), HEAP(struct statistic, delta));
        offset += sizeof(struct statistic);
    }
    if (merging & MERGES_SQUARES) {
        add_to_squares(HEAP(struct squares, total + offset), *HEAP(struct squares, delta + offset));
        offset += sizeof(struct squares);
    }
    repeat(((uint32_t)merging - offset) / sizeof(word), add_word_step,
           (uint32_t)(total + offset) | (delta + offset) << 32);
    return 0;
}

/* All ones if the true sum is negative, else 0. */
INLINE word sign_of_sum(const struct statistic *statistic) {
    return (word)((statistic->carries + (statistic->sum >> 63)) >> 63);
}

INLINE wide magnitude_of_sum(const struct statistic *statistic) {
    word sign = sign_of_sum(statistic), high = (word)(statistic->carries + (statistic->sum >> 63));
    return wide_sum((wide){.low = (word)statistic->sum ^ sign, .high = high ^ sign}, (wide){.low = sign & 1});
}

/* The average lies between the minimum and the maximum, so it fits a long even if the sum does not. */
ROUTINE_FUNCTION word statistic_average(word slot, word ref) {
    (void)slot;
    const struct statistic *statistic = HEAP(struct statistic, ref);
    wide sum = magnitude_of_sum(statistic);
    word count = statistic->count, sign = sign_of_sum(statistic);
    if (!count)
        return 0;
    word mean = sum.high ? wide_quotient(sum.high, sum.low, count) : sum.low / count;
    return (mean ^ sign) - sign;
}

/* A variance too large for a long gives a negative number. */
ROUTINE_FUNCTION word statistic_variance(word slot, word ref) {
    (void)slot;
    const struct statistic *statistic = HEAP(struct statistic, ref);
    word count = statistic->count;
    if (count < 2)
        return 0;
    /* The sum of squares may have wrapped. That cancels out if the spread, the sum of squared deviations from
     * the mean, is below 2^128. The spread is at most count * range^2 / 4. With fewer than 2^32 values, a
     * range that fails this test gives too large a variance anyway. */
    if (2 * bit_length((word)statistic->max - (word)statistic->min) + bit_length(count) > 130)
        return UINT64_MAX;

    /* With sum = mean * count + rest, sum^2 / count is mean * (sum + rest) + rest^2 / count. */
    wide sum = magnitude_of_sum(statistic);
    word mean = wide_quotient(sum.high, sum.low, count), rest = sum.low - mean * count;
    wide rounded_up = wide_sum(wide_product(rest, rest), (wide){.low = count - 1});
    word fraction = wide_quotient(rounded_up.high, rounded_up.low, count);
    wide factor = wide_sum(sum, (wide){.low = rest});
    wide centre =
        wide_sum(wide_product(mean, factor.low), (wide){.low = fraction, .high = mean * factor.high});
    wide spread = wide_difference(*(const struct squares *)(statistic + 1), centre);
    return wide_quotient(spread.high, spread.low, count - 1);
}

ROUTINE_FUNCTION word log_bucket(word slot, word value) {
    (void)slot;
    word distance = bit_length(magnitude(value));
    return (int64_t)value < 0 ? LOG_BUCKET_OF_ZERO - distance : LOG_BUCKET_OF_ZERO + distance;
}
