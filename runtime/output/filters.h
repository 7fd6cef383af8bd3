/* Prints the conversions that have a filter, such as %{time:%T}d. A filter does what a handler in the kernel
 * cannot: it asks the C library, reads a file, or gives a text longer than any string. */
#pragma once

#include "compiler/abi/program.h"
#include "runtime/render/element.h"

/* `symbols` is a struct symbols. `conversion` has the widths that came from arguments. */
void print_filtered(void *symbols, FILE *stream, const struct format_piece *piece, word conversion,
                    struct datum value);
