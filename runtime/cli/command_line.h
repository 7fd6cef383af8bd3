/* The command line, which is stap's. */
#pragma once

#include "compiler/base/diagnostics.h"
#include "compiler/base/options.h"

struct command_line {
    struct options options;
    const char *script_text; /* -e, or NULL */
    const char *script_path; /* if there is no -e; "-" is standard input */
    const char *output_path; /* -o, or NULL */
    int64_t timeout_ns;      /* -T, or 0 */
    size_t ring_size;
    bool hide_warnings;
    bool wants_help, wants_version;
};

/* Returns false after reporting what is wrong with it. */
bool parse_command_line(struct arena *arena, struct diagnostics *diagnostics, int argc, char *const argv[],
                        struct command_line *line);
void print_help(FILE *stream);
