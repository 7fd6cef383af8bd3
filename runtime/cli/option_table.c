#include "runtime/cli/option_table.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

const char *option_spelling(struct arena *arena, const struct option_row *row) {
    return row->name ? arena_printf(arena, "--%s", row->name) : arena_printf(arena, "-%c", row->letter);
}

int64_t parse_number(struct parser *parser, const char *what, const char *text, int base, int64_t least,
                     int64_t most) {
    char *end;
    errno = 0;
    int64_t number = strtoll(text, &end, base);
    if (!errno && end != text && !*end && number >= least && number <= most)
        return number;
    complain(parser, "%s takes a number from %" PRId64 " to %" PRId64 ", not '%s'", what, least, most, text);
    return least;
}
