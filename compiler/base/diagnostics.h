/* Locations in scripts, and the errors, warnings and notes that quote them. */
#pragma once

#include "compiler/base/arena.h"

#include <setjmp.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

struct source {
    const char *name;
    const char *text; /* NUL-terminated */
    size_t length;
    bool is_library; /* a tapset or generated text, which the user did not write */
};

/* A span of a script's text. A zeroed location means "nowhere", and an error or a warning there starts with
 * "tapster:". */
struct location {
    const struct source *source;
    uint32_t offset, length;
};

bool is_built_in(struct location location);
bool is_library_location(struct location location);

struct diagnostics {
    FILE *stream; /* NULL to show nothing */
    bool hide_warnings, has_colour;
    /* If set, this is also called for each message. The severity is "error", "warning" or "note". */
    void (*listen)(void *listener, const char *severity, struct location location, const char *message);
    void *listener;
    /* Users cannot open the built-in tapsets or the text that tapster generates. If this flag is set, an
     * error or a warning in such text is shown at `cause` instead, and a note in it has no location. `cause`
     * may be zeroed. */
    bool hides_built_in_text;
    struct location cause;
    unsigned errors, warnings;
    int exit_status;  /* what the script has asked for, if the run succeeds otherwise */
    jmp_buf *on_stop; /* where stop_compiling() jumps; the arena prevents leaks */
};

/* Lines and columns count from 1; a column counts characters, not bytes. */
void location_line_and_column(struct location location, unsigned *line, unsigned *column);

/* Writes text with its control characters as octal escapes, so that they cannot drive a terminal. Newlines
 * and tabs stay as they are. */
void print_visibly(FILE *stream, const char *text, size_t length);

/* Each prints "file:line:column: severity: message", then the source line with the span underlined. */
void report_error(struct diagnostics *diagnostics, struct location location, const char *format, ...)
    PRINTF_LIKE(3, 4);
void report_warning(struct diagnostics *diagnostics, struct location location, const char *format, ...)
    PRINTF_LIKE(3, 4);
/* Adds a note to the previous error or warning. The location may be zeroed. */
void report_note(struct diagnostics *diagnostics, struct location location, const char *format, ...)
    PRINTF_LIKE(3, 4);

_Noreturn void stop_compiling(struct diagnostics *diagnostics);
/* Calls report_error() and then stop_compiling(). */
_Noreturn void fail_at(struct diagnostics *diagnostics, struct location location, const char *format, ...)
    PRINTF_LIKE(3, 4);
