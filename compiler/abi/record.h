/* Records carry a handler's output to user space, unformatted.
 *
 * A handler collects items in its slot and sends them as one record when it ends, so output never
 * interleaves. Output that outgrows the slot goes in parts, which the reader joins by slot. */
#pragma once

#include "compiler/abi/heap.h"

struct record_header {
    uint32_t slot;
    uint32_t part : 31, is_last : 1;
};

enum item_kind {
    /* `id` indexes program.formats. Each argument follows in order, widths and precisions too: a word,
     * or a struct string padded to a multiple of 8. %m and %M send the bytes read as a string. */
    ITEM_PRINT,
    /* `id` indexes program.histograms; a word for each bucket follows. */
    ITEM_HISTOGRAM,
    /* `id` is an enum message_kind; a struct string follows. */
    ITEM_MESSAGE,
    /* A struct fault follows, then the error text as a struct string. */
    ITEM_FAULT,
};

enum message_kind {
    MESSAGE_WARNING,   /* warn() */
    MESSAGE_COMMAND,   /* system() */
    MESSAGE_NEXT_FILE, /* switch_file() */
};

struct item_header {
    uint32_t kind : 8, id : 24;
    uint32_t size; /* of the item with this header; a multiple of 8 */
};
