/* What the tests of text routines share: sinks that show a careless writer. */
#pragma once

#include "compiler/text/blob.h"
#include "testsuite/unit/routine_harness.h"

#include <string.h>

#define CUT_STRINGS (CONTROL->losses[LOSS_CUT_STRING])
#define TEXT(...) arena_printf(&harness.arena, __VA_ARGS__)

/* An empty sink whose room, and the word behind it, hold rubbish. */
static inline word dirty_sink(size_t capacity) {
    word ref = harness_alloc(STRING_SIZE(capacity) + sizeof(word));
    memset(HEAP(struct string, ref)->text, '?', STRING_SIZE(capacity));
    return SINK(ref, capacity);
}

/* The text of a dirty_sink, after checking that nothing was written behind it. */
static inline const char *sink_text(word sink) {
    assert_memory_equal(HEAP(char, sink) + STRING_SIZE(SINK_CAPACITY(sink)), "????????", sizeof(word));
    assert_true(HEAP(struct string, sink)->length <= SINK_CAPACITY(sink));
    return harness_text(sink);
}

/* What a routine appends to a new sink. */
#define RESULT_IN(capacity, routine, ...)                      \
    ({                                                         \
        word sink_ = dirty_sink(capacity);                     \
        assert_int_equal(RUN(routine, sink_, __VA_ARGS__), 0); \
        sink_text(sink_);                                      \
    })
#define RESULT(routine, ...) RESULT_IN(HARNESS_STRING_CAPACITY, routine, __VA_ARGS__)

/* In a sink of any size the routine gives a start of `whole`, and counts one loss if that is not all. */
#define ASSERT_CUTS(whole, routine, ...)                                  \
    for (size_t capacity_ = 0; capacity_ <= strlen(whole); capacity_++) { \
        CUT_STRINGS = 0;                                                  \
        assert_string_equal(RESULT_IN(capacity_, routine, __VA_ARGS__),   \
                            TEXT("%.*s", (int)capacity_, whole));         \
        assert_int_equal(CUT_STRINGS, capacity_ < strlen(whole));         \
    }

static inline word place_blob(struct blob blob) {
    return harness_copy(blob.bytes, blob.size);
}
