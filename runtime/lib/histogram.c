/* A histogram as a string, for sprint. */
#include "runtime/lib/histogram.h"

#include "runtime/lib/sink.h"

struct drawing {
    word sink, buckets, histogram;
    struct chart chart;
};

/* The routines have no data section for string literals, so this builds one from instructions. */
#define PUT_LITERAL(sink, text) put_packed(sink, pack_literal(text "\0\0\0\0\0\0\0"), sizeof(text) - 1)

INLINE word pack_literal(const char *text) {
    return PACK(text[0], text[1]) | PACK(text[2], text[3]) << 16 | PACK(text[4], text[5]) << 32 |
           PACK(text[6], text[7]) << 48;
}

ROUTINE_FUNCTION word decimal_width(word value) {
    bool is_negative = (int64_t)value < 0;
    word rest = is_negative ? -value : value, digits = 1;
    for (; rest >= 10 && digits < MOST_DIGITS; digits++)
        rest /= 10;
    return digits + is_negative;
}

static long survey_step(word index, const word *slot) {
    struct drawing *drawing = TEXT_WORK(struct drawing, *slot);
    word bucket = (uint32_t)index;
    survey_bucket(&drawing->chart, bucket, *HEAP_ALIGNED(word, drawing->buckets + bucket * sizeof(word)));
    return 0;
}

static long row_step(word index, const word *slot) {
    struct drawing *drawing = TEXT_WORK(struct drawing, *slot);
    struct chart *chart = &drawing->chart;
    if (!plan_row(chart, HEAP_ALIGNED(struct histogram, drawing->histogram),
                  HEAP_ALIGNED(word, drawing->buckets), (uint32_t)index))
        return 0;
    FORGET_VALUES();
    word sink = drawing->sink;
    if (chart->follows_gap) {
        put_repeated(sink, ' ', chart->value_width);
        PUT_LITERAL(sink, " ~\n");
    }
    put_repeated(sink, ' ', chart->indent);
    put_packed(sink, chart->marker, chart->marker != 0);
    put_number(*slot, sink, chart->value, 'd');
    PUT_LITERAL(sink, " |");
    put_repeated(sink, '@', chart->bar_length);
    put_number(*slot, sink, chart->count,
               with_width('d', BAR_WIDTH - chart->bar_length + 1 + chart->count_width));
    return stop_if(PUT_LITERAL(sink, "\n"));
}

ROUTINE_FUNCTION word format_histogram(word slot, word sink, word buckets, word histogram) {
    struct drawing *drawing = TEXT_WORK(struct drawing, slot);
    const struct histogram *shape = HEAP_ALIGNED(struct histogram, histogram);
    *drawing = (struct drawing){.sink = sink, .buckets = buckets, .histogram = histogram};
    repeat(shape->bucket_count, survey_step, slot);
    plan_columns(&drawing->chart, shape);
    FORGET_VALUES();

    put_repeated(sink, ' ', drawing->chart.value_width - LEAST_VALUE_WIDTH);
    PUT_LITERAL(sink, "value |");
    put_repeated(sink, '-', BAR_WIDTH);
    PUT_LITERAL(sink, " count\n");
    repeat(shape->bucket_count, row_step, slot);
    /* If anything was cut, the sink is full now. */
    return count_if_cut(slot, PUT_LITERAL(sink, "\n"));
}
