/* One run of a compiled script, from loading it to the closing report. */
#pragma once

#include "compiler/abi/program.h"
#include "compiler/base/options.h"
#include "runtime/output/stream.h"

/* What the command line asks of the run, beyond struct options. */
struct run_options {
    struct stream *output;
    struct json_lines *json;     /* over `output`, or NULL for plain text */
    struct encoder *encoder;     /* over `output`, for a binary format; or NULL */
    const char *metrics_address; /* or NULL */
    int64_t monitor_interval_ns; /* or 0 */
    int64_t timeout_ns;          /* -T, or 0 */
    size_t ring_size;            /* a power of two */
    bool is_bundled_tool;
    /* If set, it is called before the begin probes. */
    void (*on_armed)(struct diagnostics *diagnostics, const struct run_options *run_options);
};

/* Returns whether the run succeeded. One process runs one session at a time. */
bool run_session(struct arena *arena, struct diagnostics *diagnostics, const struct program *program,
                 const struct options *options, const struct run_options *run_options);
