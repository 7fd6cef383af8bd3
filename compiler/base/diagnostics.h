/* Places in scripts, and messages that quote them. */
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

/* A zeroed location is nowhere: its messages start with the program's name. */
struct location {
    const struct source *source;
    uint32_t offset, length;
};

bool is_built_in(struct location location);
bool is_library_location(struct location location);

struct diagnostics {
    FILE *stream; /* NULL to show nothing */
    bool hide_warnings, has_colour;
    /* If set, gets each message too. The severity is "error", "warning" or "note". */
    void (*listen)(void *listener, const char *severity, struct location location, const char *message);
    void *listener;
    /* Users cannot open the built-in tapsets or the text that tapster generates. If this is set, an error or
     * a warning there is shown at `cause`, which may be nowhere, and a note there has no location. */
    bool hides_built_in_text;
    struct location cause;
    unsigned errors, warnings;
    jmp_buf *on_stop; /* where stop_compiling goes; the arena makes the jump safe */
};

/* Lines and columns count from 1; a column counts characters, not bytes. */
void location_line_and_column(struct location location, unsigned *line, unsigned *column);

/* Writes control characters as octal escapes, except line ends and tabs, so that they cannot drive a
 * terminal. */
void print_visibly(FILE *stream, const char *text, size_t length);

/* Each prints "file:line:column: severity: message", then the source line with the span underlined. */
void report_error(struct diagnostics *diagnostics, struct location location, const char *format, ...)
    PRINTF_LIKE(3, 4);
void report_warning(struct diagnostics *diagnostics, struct location location, const char *format, ...)
    PRINTF_LIKE(3, 4);
/* Adds to the message before it. The location may be nowhere. */
void report_note(struct diagnostics *diagnostics, struct location location, const char *format, ...)
    PRINTF_LIKE(3, 4);

_Noreturn void stop_compiling(struct diagnostics *diagnostics);
/* report_error, then stop_compiling. */
_Noreturn void fail_at(struct diagnostics *diagnostics, struct location location, const char *format, ...)
    PRINTF_LIKE(3, 4);
