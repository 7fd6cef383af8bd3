#include "runtime/export/json_lines.h"

#include "runtime/export/escapes.h"
#include "runtime/optional/jansson.h"

#include <stdlib.h>
#include <string.h>

bool json_lines_open(struct json_lines *json, FILE *file, struct diagnostics *diagnostics) {
    if (!load_library(&jansson_library, diagnostics))
        return false;
    json->file = file;
    json->text = open_memstream(&json->pending, &json->pending_size);
    if (!json->text) {
        report_error(diagnostics, (struct location){0}, "out of memory");
        return false;
    }
    diagnostics->listen = json_lines_message;
    diagnostics->listener = json;
    return true;
}

void json_lines_close(struct json_lines *json, struct diagnostics *diagnostics) {
    json_lines_end_text(json);
    fclose(json->text);
    free(json->pending);
    diagnostics->listen = NULL;
}

json_t *json_of_text(const char *text, size_t length) {
    json_t *string = jansson.json_stringn(text, length);
    if (string)
        return string;
    struct arena scratch = {0};
    byte_list valid = to_valid_utf8(&scratch, text, length);
    string = jansson.json_stringn(valid.items, valid.count);
    arena_free(&scratch);
    return string;
}

static void write_record(struct json_lines *json, json_t *record) {
    jansson.json_dumpf(record, json->file, JSON_COMPACT);
    fputc('\n', json->file);
    jansson.json_delete(record);
}

void json_lines_end_text(struct json_lines *json) {
    fflush(json->text);
    for (const char *line = json->pending, *end = line + json->pending_size; line < end;) {
        const char *newline = memchr(line, '\n', end - line);
        size_t length = (newline ? newline + 1 : end) - line;
        write_record(json, jansson.json_pack("{ss so}", "type", "print", "text", json_of_text(line, length)));
        line += length;
    }
    rewind(json->text);
}

void json_lines_write(struct json_lines *json, json_t *record) {
    json_lines_end_text(json);
    write_record(json, record);
}

void json_lines_mark(struct json_lines *json, const char *type) {
    json_lines_write(json, jansson.json_pack("{ss}", "type", type));
}

void json_lines_message(void *json, const char *severity, struct location location, const char *message) {
    json_t *record =
        jansson.json_pack("{ss so}", "type", severity, "message", json_of_text(message, strlen(message)));
    if (location.source) {
        unsigned line;
        unsigned column;
        location_line_and_column(location, &line, &column);
        jansson.json_object_set_new(record, "file",
                                    json_of_text(location.source->name, strlen(location.source->name)));
        jansson.json_object_set_new(record, "line", jansson.json_integer(line));
        jansson.json_object_set_new(record, "column", jansson.json_integer(column));
    }
    json_lines_write(json, record);
}
