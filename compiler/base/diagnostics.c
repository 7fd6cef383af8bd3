#include "compiler/base/diagnostics.h"

#include <string.h>

/* Of a long line, only this many bytes on each side of the span's start are quoted. */
enum {
    QUOTE_REACH = 100
};

static bool starts_character(char byte) {
    return ((unsigned char)byte & 0xc0) != 0x80;
}

void location_line_and_column(struct location location, unsigned *line, unsigned *column) {
    *line = *column = 1;
    for (const char *c = location.source->text; c < location.source->text + location.offset; c++) {
        if (*c == '\n') {
            ++*line;
            *column = 1;
        } else if (starts_character(*c)) {
            ++*column;
        }
    }
}

static void quote_line(FILE *stream, struct location location, unsigned line) {
    const char *text = location.source->text;
    const char *span = text + location.offset;
    const char *start = span;
    while (start > text && start[-1] != '\n' && (span - start < QUOTE_REACH || !starts_character(*start)))
        start--;
    const char *end = span;
    while (*end && *end != '\n' && *end != '\r' && (end - span < QUOTE_REACH || !starts_character(*end)))
        end++;

    fprintf(stream, "%5u | ", line);
    for (const char *c = start; c < end; c++)
        fputc((unsigned char)*c < ' ' && *c != '\t' ? '?' : *c, stream);
    fputs("\n      | ", stream);
    for (const char *c = start; c < span; c++)
        if (starts_character(*c))
            fputc(*c == '\t' ? '\t' : ' ', stream);
    fputc('^', stream);
    for (const char *c = span + 1; c < end && c < span + location.length; c++)
        if (starts_character(*c))
            fputc('~', stream);
    fputc('\n', stream);
}

PRINTF_LIKE(4, 0)
static void report(FILE *stream, struct location location, const char *severity, const char *format,
                   va_list arguments) {
    unsigned line = 0;
    unsigned column = 0;
    if (location.source) {
        location_line_and_column(location, &line, &column);
        fprintf(stream, "%s:%u:%u: ", location.source->name, line, column);
    } else if (strcmp(severity, "note") != 0) {
        fputs("tapster: ", stream);
    }
    fprintf(stream, "%s: ", severity);
    vfprintf(stream, format, arguments);
    fputc('\n', stream);
    if (location.source)
        quote_line(stream, location, line);
}

#define REPORT(severity)                                                    \
    do {                                                                    \
        va_list arguments;                                                  \
        va_start(arguments, format);                                        \
        report(diagnostics->stream, location, severity, format, arguments); \
        va_end(arguments);                                                  \
    } while (0)

void report_error(struct diagnostics *diagnostics, struct location location, const char *format, ...) {
    diagnostics->errors++;
    REPORT("error");
}

void report_warning(struct diagnostics *diagnostics, struct location location, const char *format, ...) {
    if (diagnostics->hide_warnings)
        return;
    diagnostics->warnings++;
    REPORT("warning");
}

void report_note(struct diagnostics *diagnostics, struct location location, const char *format, ...) {
    REPORT("note");
}

void stop_compiling(struct diagnostics *diagnostics) {
    longjmp(*diagnostics->on_stop, 1);
}

void fail_at(struct diagnostics *diagnostics, struct location location, const char *format, ...) {
    diagnostics->errors++;
    REPORT("error");
    stop_compiling(diagnostics);
}
