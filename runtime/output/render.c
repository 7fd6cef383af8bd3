/* Prints the items of records, by the same rules (runtime/lib/field.h, histogram.h) as sprint follows. */
#include "runtime/output/render.h"

#include "runtime/lib/field.h"
#include "runtime/lib/histogram.h"

#include <inttypes.h>
#include <string.h>

/* The arguments not yet printed. Those that an item lacks read as 0 or "". */
struct arguments {
    const char *next;
    size_t left;
};

static const char *take_bytes(struct arguments *arguments, size_t size) {
    const char *bytes = arguments->next;
    size = at_most(words_of(size) * sizeof(word), arguments->left);
    arguments->next += size;
    arguments->left -= size;
    return bytes;
}

static word take_word(struct arguments *arguments) {
    word value = 0;
    if (arguments->left >= sizeof(value))
        memcpy(&value, take_bytes(arguments, sizeof(value)), sizeof(value));
    return value;
}

static void write_repeated(FILE *stream, word byte, word count) {
    while (count--)
        putc_unlocked((int)byte, stream);
}

/* A call of fwrite costs as much as a dozen bytes put one by one. */
static void write_bytes(FILE *stream, const char *bytes, size_t count) {
    enum {
        FEW_BYTES = 12
    };
    if (count > FEW_BYTES) {
        fwrite_unlocked(bytes, 1, count, stream);
        return;
    }
    for (size_t i = 0; i < count; i++)
        putc_unlocked(bytes[i], stream);
}

static void write_field(FILE *stream, const struct field *field, const char *body) {
    write_repeated(stream, field->padding_byte, field->left_padding);
    write_bytes(stream, (const char *)&field->prefix, field->prefix_length);
    write_repeated(stream, '0', field->zeros);
    write_bytes(stream, body, field->body_length);
    write_repeated(stream, field->padding_byte, field->right_padding);
    write_repeated(stream, '\0', field->ends_in_nul);
}

void render_visibly(FILE *stream, const char *text, size_t length) {
    for (size_t i = 0; i < length; i++) {
        unsigned char byte = (unsigned char)text[i];
        if ((byte < ' ' && byte != '\n' && byte != '\t') || byte == 0x7f)
            fprintf(stream, "\\%03o", byte);
        else
            fputc(byte, stream);
    }
}

/* Most conversions are a bare %d, which needs no layout. */
static void write_decimal(FILE *stream, word value) {
    char digits[MOST_DIGITS];
    char *first = digits + sizeof digits;
    word rest = (int64_t)value < 0 ? -value : value;
    do
        *--first = (char)('0' + rest % 10);
    while (rest /= 10);
    if ((int64_t)value < 0)
        *--first = '-';
    write_bytes(stream, first, (size_t)(digits + sizeof digits - first));
}

static void write_conversion(FILE *stream, const struct format_piece *piece, struct arguments *arguments) {
    word conversion = piece->conversion;
    if (piece->width_from_argument)
        conversion = with_width(conversion, (int64_t)take_word(arguments));
    if (piece->precision_from_argument)
        conversion = with_precision(conversion, (int64_t)take_word(arguments));
    if (conversion_reads_memory(conversion))
        conversion = 's'; /* format_memory has laid it out */

    struct field field;
    word value = take_word(arguments);
    word length = at_most(value, arguments->left);
    if (conversion == 'd') {
        write_decimal(stream, value);
    } else if (conversion == 's') {
        (piece->is_report ? render_visibly : write_bytes)(stream, take_bytes(arguments, length), length);
    } else if (CONVERSION_LETTER(conversion) == 's') {
        lay_out_string(&field, length, conversion);
        write_field(stream, &field, take_bytes(arguments, length));
    } else {
        lay_out_number(&field, value, conversion);
        write_field(stream, &field, field.digits + sizeof(field.digits) - field.body_length);
    }
}

void render_print(FILE *stream, const format_pieces *pieces, const void *arguments, size_t size) {
    struct arguments rest = {arguments, size};
    vector_each (piece, pieces) {
        write_bytes(stream, piece->text, piece->text_length);
        if (piece->conversion)
            write_conversion(stream, piece, &rest);
    }
}

static void write_row(FILE *stream, const struct chart *chart) {
    if (chart->follows_gap)
        fprintf(stream, "%*s ~\n", (int)chart->value_width, "");
    write_repeated(stream, ' ', chart->indent);
    write_repeated(stream, chart->marker, chart->marker != 0);
    fprintf(stream, "%" PRId64 " |", (int64_t)chart->value);
    write_repeated(stream, '@', chart->bar_length);
    fprintf(stream, " %*" PRId64 "\n", (int)(BAR_WIDTH - chart->bar_length + chart->count_width),
            (int64_t)chart->count);
}

void render_histogram(FILE *stream, const struct histogram *histogram, const word *buckets) {
    struct chart chart = {0};
    for (word index = 0; index < histogram->bucket_count; index++)
        survey_bucket(&chart, index, buckets[index]);
    plan_columns(&chart, histogram);

    flockfile(stream);
    fprintf(stream, "%*s |", (int)chart.value_width, "value");
    write_repeated(stream, '-', BAR_WIDTH);
    fputs(" count\n", stream);
    for (word index = 0; index < histogram->bucket_count; index++)
        if (plan_row(&chart, histogram, buckets, index))
            write_row(stream, &chart);
    fputs("\n", stream);
    funlockfile(stream);
}
