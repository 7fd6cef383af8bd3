/* --format=json: one object on each line. doc/manual/export.md describes the records. */
#pragma once

#include "runtime/render/render.h"

struct json_t;

struct json_lines {
    FILE *file;
    FILE *text; /* takes what the script prints, until json_lines_end_text or the next record */
    char *pending;
    size_t pending_size;
};

/* `json` must not move while it is open. Diagnostics become records too. Returns false after reporting a
 * failure. */
bool json_lines_open(struct json_lines *json, FILE *file, struct diagnostics *diagnostics);
void json_lines_close(struct json_lines *json, struct diagnostics *diagnostics);

/* Makes a record of each line of the text, and of what remains. */
void json_lines_end_text(struct json_lines *json);
/* Writes the record and frees it. */
void json_lines_write(struct json_lines *json, struct json_t *record);
/* A record with nothing but its type. */
void json_lines_mark(struct json_lines *json, const char *type);
void json_lines_message(void *json, const char *severity, struct location location, const char *message);

/* The text may hold any bytes. */
struct json_t *json_of_text(const char *text, size_t length);
/* The last of the fields is the time. */
struct json_t *json_of_row(const row_field_list *fields, const char *text, size_t length);
struct json_t *json_of_element(const struct element *element);
/* Returns false if the record is not one that json_of_element makes. */
bool element_of_json(struct arena *arena, struct json_t *record, struct element *element);
