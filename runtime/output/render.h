/* Items of records (compiler/abi/record.h) as text. */
#pragma once

#include "compiler/abi/program.h"

/* `arguments` are the bytes behind an ITEM_PRINT's header. */
void render_print(FILE *stream, const format_pieces *pieces, const void *arguments, size_t size);
void render_histogram(FILE *stream, const struct histogram *histogram, const word *buckets);
