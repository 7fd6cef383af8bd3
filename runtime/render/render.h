/* Items of records (compiler/abi/record.h) as text. */
#pragma once

#include "runtime/render/element.h"

/* `apply` returns text to print instead of a string argument, which the caller frees, or NULL to print the
 * argument unchanged. `print` takes over the conversions with CONVERSION_FILTERED. Either may be NULL. */
struct text_filter {
    char *(*apply)(void *data, const char *bytes, size_t length);
    void *data;
    void (*print)(void *data, FILE *stream, const struct format_piece *piece, word conversion,
                  struct datum value);
};

/* `arguments` are the bytes behind an ITEM_PRINT's header. `filter` may be NULL. */
void render_print(FILE *stream, const format_pieces *pieces, const void *arguments, size_t size,
                  const struct text_filter *filter);
struct row_field {
    const char *name;
    struct datum value;
};

typedef VECTOR(struct row_field) row_field_list;

/* The named fields among the arguments of an ITEM_PRINT, without padding and not cut to a precision. */
row_field_list decode_row(struct arena *arena, const format_pieces *pieces, const void *arguments,
                          size_t size);

void render_histogram(FILE *stream, const struct histogram *histogram, const word *buckets);
