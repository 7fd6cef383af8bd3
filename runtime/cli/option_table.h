/* Tables of options give getopt its input and --help its text. Each ends with a zeroed row. */
#pragma once

#include "runtime/cli/command_line.h"

struct parser {
    struct arena *arena;
    struct diagnostics *diagnostics;
    struct command_line *line;
    const struct option_row *row; /* the option being applied */
    string_list target_words;     /* of -x */
};

#define complain(parser, ...) report_error((parser)->diagnostics, (struct location){0}, __VA_ARGS__)

/* A row with none of `apply`, `flag`, `action` and `refusal` is accepted and has no effect. */
struct option_row {
    char letter;
    const char *name;
    const char *argument; /* in brackets if it is optional */
    const char *help;     /* NULL to leave it out of --help */
    void (*apply)(struct parser *parser, const char *argument);
    size_t flag; /* the offset of a bool in struct command_line */
    enum action action;
    const char *refusal;
    bool is_local; /* --remote does not pass it on */
};

#define SETS(field) .flag = offsetof(struct command_line, field)

extern const struct option_row main_options[];
/* Options that matter only to someone who comes from stap. */
extern const struct option_row stap_options[];

struct limit {
    const char *name; /* NULL in the last row */
    size_t offset, given_offset;
    int64_t initial, least, most;
};

extern const struct limit limit_table[];
int64_t *limit_field(struct command_line *line, const struct limit *limit);

/* "--name", or "-x" if it has no name. */
const char *option_spelling(struct arena *arena, const struct option_row *row);
/* On a bad number, reports an error and returns `least`. */
int64_t parse_number(struct parser *parser, const char *what, const char *text, int base, int64_t least,
                     int64_t most);
