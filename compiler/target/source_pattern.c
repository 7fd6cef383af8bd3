/* Parses "function@file:12,20-25", "function@file+3" and "function@file:*". */
#include "compiler/target/debug_info.h"

#include <ctype.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum {
    LAST_LINE = INT_MAX / 2 /* leaves room to add a function's first line */
};

static bool take_line(const char **text, int *line) {
    char *end;
    if (!isdigit((unsigned char)**text))
        return false;
    unsigned long number = strtoul(*text, &end, 10);
    *text = end;
    *line = (int)number;
    return number <= LAST_LINE;
}

static bool parse_lines(struct arena *arena, const char *text, struct source_pattern *pattern) {
    if (strcmp(text, "*") == 0) {
        vector_push(arena, &pattern->lines, (struct line_range){0, LAST_LINE});
        return true;
    }
    do {
        struct line_range range;
        if (!take_line(&text, &range.first))
            return false;
        range.last = range.first;
        if (*text == '-') {
            text++;
            if (!take_line(&text, &range.last) || range.last < range.first)
                return false;
        }
        vector_push(arena, &pattern->lines, range);
    } while (*text++ == ',');
    return text[-1] == '\0';
}

const char *parse_source_pattern(struct arena *arena, const char *text, struct source_pattern *pattern) {
    const char *at = strchr(text, '@');
    *pattern = (struct source_pattern){.function = arena_strndup(arena, text, strcspn(text, "@"))};
    if (!*pattern->function)
        return "the function's name is missing; * stands for any";
    if (!at)
        return NULL;

    /* A + may also be part of a file's name. */
    const char *mark = strrchr(at, ':');
    const char *plus = strrchr(at, '+');
    if (!mark && plus && isdigit((unsigned char)plus[1]))
        mark = plus;
    pattern->file = mark ? arena_strndup(arena, at + 1, mark - at - 1) : at + 1;
    pattern->lines_are_relative = mark && *mark == '+';
    if (!*pattern->file)
        return "the file's name is missing after @; * stands for any";
    return !mark || parse_lines(arena, mark + 1, pattern) ? NULL
                                                          : "lines are written :12, :12-20, :12,15, :* or +3";
}
