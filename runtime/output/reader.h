/* Joins the parts of records, so that the output of one hit is never interleaved with another's. */
#pragma once

#include "runtime/output/output.h"

/* Set `output` and zero the rest. */
struct reader {
    struct output *output;
    size_t most_backlog; /* once the stream's backlog is larger than this, text is dropped */
    VECTOR(struct partial_record) partials;
    uint64_t incomplete; /* hits of which only some parts arrived; those parts are printed */
};

/* Takes a record from the ring: a struct record_header and items. */
void reader_take(struct reader *reader, const void *record, size_t size);
/* Call it once no more records can come. It prints the records whose last part was lost. */
void reader_finish(struct reader *reader);
