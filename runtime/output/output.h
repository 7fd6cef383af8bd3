/* Acts on the items of records: prints text, shows warnings and errors, and queues commands. */
#pragma once

#include "compiler/abi/program.h"
#include "compiler/base/dictionary.h"
#include "runtime/export/encoder.h"
#include "runtime/export/json_lines.h"
#include "runtime/export/metrics.h"
#include "runtime/output/shell_queue.h"
#include "runtime/output/stream.h"
#include "runtime/symbols/symbols.h"

/* Set the first group of fields, and zero the rest. */
struct output {
    struct arena *arena;
    struct diagnostics *diagnostics;
    const struct program *program;
    struct stream *stream;
    struct json_lines *json; /* NULL for plain text */
    struct encoder *encoder; /* for a binary format */
    struct symbols *symbols; /* if the script has stack_needs */
    bool hide_faults;
    bool repeat_warnings;

    struct snapshot *snapshot; /* while one is being taken */
    const struct stamp *stamp; /* of the record that is being written, or NULL */
    struct shell_queue commands;
    struct dictionary warnings_shown;
    bool has_reported_sum;
    uint64_t faults_received, records_dropped;
    uint64_t items_shown;
    bool has_shown_figures; /* output had numbers, and not only text such as the headings of an empty table */
};

/* `items` are `size` bytes of whole items (compiler/abi/record.h). */
void output_items(struct output *output, const void *items, size_t size);
/* The same, except that text is left out, and counted as one dropped record. */
void output_items_but_text(struct output *output, const void *items, size_t size);
void output_fault(struct output *output, const struct fault *fault, const struct string *error_text);

/* Returns the file that takes printed text. */
FILE *output_text_file(const struct output *output);
/* Puts the text printed so far into the chosen format. */
void output_end_text(struct output *output);

/* Ends a batch: writes out the text, and then lets commands start. */
void output_flush(struct output *output);
