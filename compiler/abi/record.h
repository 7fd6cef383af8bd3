/* Records carry a handler's output to user space, unformatted.
 *
 * A handler collects items in its slot and sends them as one record when it ends, so the output of two
 * hits never interleaves. Output that outgrows the slot is sent in parts, and the reader joins the parts that
 * come from the same slot. */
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
    /* A global or an element of an array, as data. It is laid out like an ITEM_PRINT whose arguments are
     * those of enum element_field, perhaps followed by a CONVERSION_BUCKETS. */
    ITEM_ELEMENT,
    /* For these two, see frame_text.h and stack_notes.h. */
    ITEM_USER_FRAMES,
    ITEM_NOTE,
    /* A struct stamp follows. With --format=perfetto, it is the last item of each hit in the kernel. */
    ITEM_STAMP,
};

enum message_kind {
    MESSAGE_WARNING,     /* warn() */
    MESSAGE_COMMAND,     /* system() */
    MESSAGE_NEXT_FILE,   /* switch_file() */
    MESSAGE_DUMP,        /* flight_recorder_dump() */
    MESSAGE_REMARK,      /* a line for standard error, as it is */
    MESSAGE_EXIT_STATUS, /* in decimal */
    /* Parts of the answer to a Prometheus scrape. */
    MESSAGE_METRIC_TEXT = 16,
    MESSAGE_METRIC_RESTART, /* replaces the text so far */
    MESSAGE_METRIC_LABEL,
    MESSAGE_METRIC_QUOTED_LABEL,
    MESSAGE_METRIC_VALUE,
};

/* The arguments of an ITEM_ELEMENT. After the keys comes the value, or the fields of a struct statistic. With
 * ELEMENT_PRINTED neither comes. A statistic with percentiles goes on with the ref of the newest page of its
 * sketch, or 0 if handlers may still change that, and then with the share and the value of each percentile.
 */
enum element_field {
    ELEMENT_PURPOSE,
    ELEMENT_NAME,
    ELEMENT_KEY_COUNT,
    ELEMENT_FIRST_KEY,
};

enum element_purpose {
    ELEMENT_UNREAD,   /* a global that nothing reads, which is reported at the end */
    ELEMENT_PRINTED,  /* a histogram that the script prints */
    ELEMENT_SNAPSHOT, /* from EVENT_SNAPSHOT */
    ELEMENT_SAMPLE,   /* a stack of a profile, for --format=pprof */
    /* Events for --format=perfetto. */
    ELEMENT_INSTANT,
    ELEMENT_SPAN,
    ELEMENT_COUNTER,
};

enum {
    ELEMENT_STATISTIC_FIELDS = 5,
    CONVERSION_BUCKETS = 'h', /* an index into program.histograms, then a word for each bucket */
};

/* When a hit ended, and in which thread. */
struct stamp {
    word time_ns, pid_and_tid;
    char name[16];
};

struct item_header {
    uint32_t kind : 8, id : 24;
    uint32_t size; /* of the item with this header; a multiple of 8 */
};
