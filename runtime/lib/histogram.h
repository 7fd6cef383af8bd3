/* The layout of a printed histogram, shared by the routine of sprint and the printing of records.
 *
 *   value |-------------------------------------------------- count
 *      <0 |@@@                                                3
 *         ~
 *
 * An empty bucket gets a row only if it is near one that is not empty; a ~ marks the buckets left out between
 * two rows. Pass each bucket to survey_bucket, call plan_columns, and then pass each bucket to plan_row. */
#pragma once

#include "compiler/abi/histogram.h"
#include "compiler/abi/table.h"
#include "runtime/lib/field.h"

enum {
    BAR_WIDTH = 50,
    EMPTY_ROWS_SHOWN = 2, /* on each side of a bucket that is not empty */
    LEAST_VALUE_WIDTH = sizeof("value") - 1,
};

/* The state of a layout. It must start as zeroes. */
struct chart {
    word first, last; /* buckets */
    word greatest_count, count_per_mark;
    word value_width, count_width;
    word is_in_gap;

    /* The row that plan_row found. */
    word follows_gap;
    word marker; /* '<', '>' or 0 */
    word indent; /* the spaces before the marker and the value */
    word value, count, bar_length;
};

/* Returns the number of characters that %d prints for the value. */
word decimal_width(word value);

/* Returns a bucket's count, or 0 for an index outside the histogram. */
INLINE word bucket_count(const struct histogram *histogram, const word *buckets, word index) {
    return index < histogram->bucket_count ? buckets[at_most(index, 2 * (word)MAX_LINEAR_BUCKETS)] : 0;
}

INLINE word bucket_marker(const struct histogram *histogram, word index) {
    if (!histogram->is_linear)
        return 0;
    return index == 0 ? '<' : index == histogram->bucket_count - 1 ? '>' : 0;
}

INLINE word bucket_value(const struct histogram *histogram, word index) {
    if (histogram->is_linear)
        return histogram->low + at_most(excess_of(index, 1), histogram->bucket_count - 3) * histogram->step;
    if (index < LOG_BUCKET_OF_ZERO)
        return -((word)1 << (LOG_BUCKET_OF_ZERO - 1 - index));
    return (word)1 << (index - LOG_BUCKET_OF_ZERO) >> 1;
}

INLINE void survey_bucket(struct chart *chart, word index, word count) {
    if (!count)
        return;
    if (!chart->greatest_count)
        chart->first = index;
    chart->last = index;
    chart->greatest_count += excess_of(count, chart->greatest_count);
}

INLINE void widen_values(struct chart *chart, word value, bool has_marker) {
    chart->value_width += excess_of(decimal_width(value) + has_marker, chart->value_width);
    FORGET_VALUES();
}

/* Widens the range of rows by some empty buckets. Negative logarithmic buckets, <low and >high get rows only
 * if some value lies there. */
INLINE void add_margins(struct chart *chart, const struct histogram *histogram) {
    word lowest = 0, highest = histogram->bucket_count - 1;
    if (histogram->is_linear) {
        lowest = at_most(chart->first, 1);
        highest -= chart->last != highest;
    } else if (chart->first >= LOG_BUCKET_OF_ZERO) {
        lowest = LOG_BUCKET_OF_ZERO;
    }
    chart->first = lowest + excess_of(chart->first, lowest + EMPTY_ROWS_SHOWN);
    chart->last = at_most(chart->last + EMPTY_ROWS_SHOWN, highest);
    FORGET_VALUES();
}

INLINE void plan_columns(struct chart *chart, const struct histogram *histogram) {
    chart->value_width = LEAST_VALUE_WIDTH;
    if (!chart->greatest_count)
        return;
    add_margins(chart, histogram);
    chart->count_per_mark = (chart->greatest_count - 1) / BAR_WIDTH + 1;
    chart->count_width = decimal_width(chart->greatest_count);
    if (histogram->is_linear) {
        /* SystemTap measures these values, although they may have no row. */
        widen_values(chart, histogram->low, chart->first == 0);
        widen_values(chart, histogram->low + chart->last * histogram->step,
                     chart->last == histogram->bucket_count - 1);
    } else {
        widen_values(chart, bucket_value(histogram, chart->first), false);
        widen_values(chart, bucket_value(histogram, chart->last), false);
    }
}

/* Returns whether the bucket has a row. */
INLINE bool plan_row(struct chart *chart, const struct histogram *histogram, const word *buckets,
                     word index) {
    if (index < chart->first || index > chart->last)
        return false;
    word nearby = 0;
    for (word offset = 0; offset <= 2 * (word)EMPTY_ROWS_SHOWN; offset++)
        nearby |= bucket_count(histogram, buckets, index + offset - EMPTY_ROWS_SHOWN);
    chart->follows_gap = chart->is_in_gap;
    chart->is_in_gap = !nearby;
    if (!nearby)
        return false;
    chart->count = bucket_count(histogram, buckets, index);
    chart->bar_length = chart->count / chart->count_per_mark;
    chart->marker = bucket_marker(histogram, index);
    chart->value = bucket_value(histogram, index);
    FORGET_VALUES();
    chart->indent = excess_of(chart->value_width, decimal_width(chart->value) + (chart->marker != 0));
    return true;
}
