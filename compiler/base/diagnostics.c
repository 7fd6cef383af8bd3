#include "compiler/base/diagnostics.h"

#include <string.h>

/* Of a long line, only this many bytes on each side of the span's start are quoted. */
enum {
    QUOTE_REACH = 100
};

static const struct severity {
    const char *name, *colour;
} error = {"error", "\033[1;31m"}, warning = {"warning", "\033[1;33m"}, note = {"note", "\033[1;36m"};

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

void print_visibly(FILE *stream, const char *text, size_t length) {
    const unsigned char *bytes = (const unsigned char *)text;
    for (size_t i = 0; i < length; i++) {
        /* Terminals also obey the C1 control characters, U+0080 to U+009F. */
        if (bytes[i] == 0xc2 && i + 1 < length && (bytes[i + 1] & 0xe0) == 0x80)
            fprintf(stream, "\\302\\%03o", bytes[++i]);
        else if ((bytes[i] < ' ' && bytes[i] != '\n' && bytes[i] != '\t') || bytes[i] == 0x7f)
            fprintf(stream, "\\%03o", bytes[i]);
        else
            fputc(bytes[i], stream);
    }
}

static void quote_line(FILE *stream, struct location location, unsigned line, const char *colour) {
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
    fprintf(stream, "%s^", colour);
    for (const char *c = span + 1; c < end && c < span + location.length; c++)
        if (starts_character(*c))
            fputc('~', stream);
}

static void show(const struct diagnostics *diagnostics, struct location location, struct severity severity,
                 const char *message) {
    FILE *stream = diagnostics->stream;
    const char *colour = diagnostics->has_colour ? severity.colour : "";
    const char *plain = diagnostics->has_colour ? "\033[m" : "";
    unsigned line = 0;
    unsigned column = 0;
    if (location.source) {
        location_line_and_column(location, &line, &column);
        fprintf(stream, "%s:%u:%u: ", location.source->name, line, column);
    } else if (severity.name != note.name) {
        fputs("tapster: ", stream);
    }
    fprintf(stream, "%s%s:%s ", colour, severity.name, plain);
    print_visibly(stream, message, strlen(message)); /* it may hold names from a traced program */
    fputc('\n', stream);
    if (location.source) {
        quote_line(stream, location, line, colour);
        fprintf(stream, "%s\n", plain);
    }
}

PRINTF_LIKE(4, 0)
static void report(const struct diagnostics *diagnostics, struct location location, struct severity severity,
                   const char *format, va_list arguments) {
    struct arena scratch = {0};
    const char *message = arena_vprintf(&scratch, format, arguments);
    if (diagnostics->hides_built_in_text && location.source && is_built_in(location))
        location = severity.name == note.name || is_built_in(diagnostics->cause) ? (struct location){0}
                                                                                 : diagnostics->cause;
    if (diagnostics->stream)
        show(diagnostics, location, severity, message);
    if (diagnostics->listen)
        diagnostics->listen(diagnostics->listener, severity.name, location, message);
    arena_free(&scratch);
}

#define REPORT(severity)                                            \
    do {                                                            \
        va_list arguments;                                          \
        va_start(arguments, format);                                \
        report(diagnostics, location, severity, format, arguments); \
        va_end(arguments);                                          \
    } while (0)

void report_error(struct diagnostics *diagnostics, struct location location, const char *format, ...) {
    diagnostics->errors++;
    REPORT(error);
}

void report_warning(struct diagnostics *diagnostics, struct location location, const char *format, ...) {
    if (diagnostics->hide_warnings)
        return;
    diagnostics->warnings++;
    REPORT(warning);
}

void report_note(struct diagnostics *diagnostics, struct location location, const char *format, ...) {
    REPORT(note);
}

void stop_compiling(struct diagnostics *diagnostics) {
    diagnostics->cause = (struct location){0};
    longjmp(*diagnostics->on_stop, 1);
}

void fail_at(struct diagnostics *diagnostics, struct location location, const char *format, ...) {
    diagnostics->errors++;
    REPORT(error);
    stop_compiling(diagnostics);
}

bool is_library_location(struct location location) {
    return !location.source || location.source->is_library;
}

bool is_built_in(struct location location) {
    return is_library_location(location) && (!location.source || location.source->name[0] == '<');
}
