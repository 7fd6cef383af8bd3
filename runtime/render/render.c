/* Prints the items of records, by the same rules (runtime/lib/field.h, histogram.h) as sprint follows. */
#include "runtime/render/render.h"

#include "runtime/lib/field.h"
#include "runtime/lib/histogram.h"

#include <inttypes.h>
#include <stdlib.h>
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

INLINE word take_word(struct arguments *arguments) {
    word value = 0;
    if (arguments->left >= sizeof(value))
        memcpy(&value, take_bytes(arguments, sizeof(value)), sizeof(value));
    return value;
}

/* An item's text is gathered first, since a call of stdio costs as much as a short field does. */
struct draft {
    FILE *stream;
    const struct text_filter *filter;
    size_t length;
    char text[1024];
};

static void send_draft(struct draft *draft) {
    fwrite_unlocked(draft->text, 1, draft->length, draft->stream);
    draft->length = 0;
}

INLINE void add_bytes(struct draft *draft, const char *bytes, size_t count) {
    if (count > sizeof draft->text - draft->length) {
        send_draft(draft);
        fwrite_unlocked(bytes, 1, count, draft->stream);
    } else if (count == 1) {
        draft->text[draft->length++] = *bytes;
    } else if (count) {
        memcpy(draft->text + draft->length, bytes, count);
        draft->length += count;
    }
}

INLINE void add_repeated(struct draft *draft, word byte, word count) {
    while (count--) {
        if (draft->length == sizeof draft->text)
            send_draft(draft);
        draft->text[draft->length++] = (char)byte;
    }
}

static void add_field(struct draft *draft, const struct field *field, const char *body) {
    add_repeated(draft, field->padding_byte, field->left_padding);
    add_bytes(draft, (const char *)&field->prefix, field->prefix_length);
    add_repeated(draft, '0', field->zeros);
    add_bytes(draft, body, field->body_length);
    add_repeated(draft, field->padding_byte, field->right_padding);
    add_repeated(draft, '\0', field->ends_in_nul);
}

/* Most conversions are a %d with at most a width, which needs no layout. */
INLINE void add_decimal(struct draft *draft, word value, word conversion) {
    char digits[MOST_DIGITS];
    char *first = digits + sizeof digits;
    word rest = (int64_t)value < 0 ? -value : value;
    do
        *--first = (char)('0' + rest % 10);
    while (rest /= 10);
    if ((int64_t)value < 0)
        *--first = '-';
    size_t length = (size_t)(digits + sizeof digits - first);
    word padding = excess_of(CONVERSION_WIDTH(conversion), length);
    add_repeated(draft, ' ', conversion & CONVERSION_LEFT ? 0 : padding);
    add_bytes(draft, first, length);
    add_repeated(draft, ' ', conversion & CONVERSION_LEFT ? padding : 0);
}

static void print_through_filter(struct draft *draft, const struct format_piece *piece, word conversion,
                                 struct datum value) {
    send_draft(draft);
    draft->filter->print(draft->filter->data, draft->stream, piece, conversion, value);
}

static void add_string(struct draft *draft, const struct format_piece *piece, word conversion,
                       const char *bytes, size_t length) {
    char *filtered = draft->filter->apply ? draft->filter->apply(draft->filter->data, bytes, length) : NULL;
    if (filtered) {
        bytes = filtered;
        length = strlen(filtered);
    }
    if ((conversion & CONVERSION_FILTERED) && draft->filter->print) {
        print_through_filter(draft, piece, conversion, (struct datum){.text = strndupa(bytes, length)});
    } else if (conversion == 's' && piece->is_report) {
        send_draft(draft);
        print_visibly(draft->stream, bytes, length);
    } else if (conversion == 's') {
        add_bytes(draft, bytes, length);
    } else {
        struct field field;
        lay_out_string(&field, length, conversion);
        add_field(draft, &field, bytes);
    }
    if (filtered)
        free(filtered);
}

/* Out of line, so that the plain conversions keep their values in registers. */
__attribute__((noinline)) static void add_conversion(struct draft *draft, const struct format_piece *piece,
                                                     struct arguments *arguments) {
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
    if (CONVERSION_LETTER(conversion) == 's') {
        add_string(draft, piece, conversion, take_bytes(arguments, length), length);
    } else if (CONVERSION_LETTER(conversion) == CONVERSION_UNSHOWN) {
        return;
    } else if ((conversion & CONVERSION_FILTERED) && draft->filter->print) {
        print_through_filter(draft, piece, conversion, (struct datum){.number = (int64_t)value});
    } else {
        lay_out_number(&field, value, conversion);
        add_field(draft, &field, field.digits + sizeof(field.digits) - field.body_length);
    }
}

void render_print(FILE *stream, const format_pieces *pieces, const void *arguments, size_t size,
                  const struct text_filter *filter) {
    const word width_bits = CONVERSION_HAS_WIDTH | CONVERSION_LEFT | (word)UINT16_MAX << WIDTH_SHIFT;
    struct arguments rest = {arguments, size};
    struct draft draft;
    draft.stream = stream;
    static const struct text_filter no_filter;
    draft.filter = filter ? filter : &no_filter;
    draft.length = 0;
    vector_each (piece, pieces) {
        add_bytes(&draft, piece->text, piece->text_length);
        bool is_plain = !piece->width_from_argument && !piece->precision_from_argument;
        if (is_plain && piece->conversion == 's' && !piece->is_report && !draft.filter->apply) {
            word length = take_word(&rest);
            length = at_most(length, rest.left);
            add_bytes(&draft, take_bytes(&rest, length), length);
        } else if (is_plain && piece->conversion == 'd') {
            add_decimal(&draft, take_word(&rest), 'd');
        } else if (is_plain && (piece->conversion & ~width_bits) == 'd') {
            add_decimal(&draft, take_word(&rest), piece->conversion);
        } else if (piece->conversion) {
            struct arguments copy = rest; /* so that `rest` can stay in registers */
            add_conversion(&draft, piece, &copy);
            rest = copy;
        }
    }
    send_draft(&draft);
}

/* A number that the format shows in another way than in decimal, such as an address, is given as that text.
 */
static struct datum datum_of_number(struct arena *arena, word value, word conversion) {
    word letter = CONVERSION_LETTER(conversion);
    if (letter == 'd' || letter == 'i' || letter == CONVERSION_UNSHOWN ||
        (letter == 'u' && value <= INT64_MAX))
        return (struct datum){.number = (int64_t)value};
    struct field field;
    lay_out_number(&field, value, conversion & (CONVERSION_ALTERNATE | UINT8_MAX));
    return (struct datum){.text = arena_printf(arena, "%.*s%.*s", (int)field.prefix_length,
                                               (const char *)&field.prefix, (int)field.body_length,
                                               field.digits + sizeof(field.digits) - field.body_length)};
}

row_field_list decode_row(struct arena *arena, const format_pieces *pieces, const void *arguments,
                          size_t size) {
    struct arguments rest = {arguments, size};
    row_field_list fields = {0};
    vector_each (piece, pieces) {
        if (!piece->conversion)
            continue;
        take_bytes(&rest, (piece->width_from_argument + piece->precision_from_argument) * sizeof(word));
        word value = take_word(&rest);
        word length = at_most(value, rest.left);
        struct row_field field = {.name = piece->name};
        if (CONVERSION_LETTER(piece->conversion) == 's' || conversion_reads_memory(piece->conversion))
            field.value.text = arena_strndup(arena, take_bytes(&rest, length), length);
        else
            field.value = datum_of_number(arena, value, piece->conversion);
        if (field.name)
            vector_push(arena, &fields, field);
    }
    return fields;
}

static void write_repeated(FILE *stream, word byte, word count) {
    while (count--)
        putc_unlocked((int)byte, stream);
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
