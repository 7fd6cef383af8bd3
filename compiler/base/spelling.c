#include "compiler/base/spelling.h"

#include <string.h>
#include <sys/param.h>

enum {
    LONGEST_COMPARED = 127
};

/* Insertions, deletions, changes and swaps of neighbours each count one. */
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length) {
    size_t rows[3][LONGEST_COMPARED + 1] = {{0}};
    for (size_t j = 0; j <= b_length; j++)
        rows[0][j] = j;
    for (size_t i = 1; i <= a_length; i++) {
        size_t *row = rows[i % 3];
        const size_t *above = rows[(i + 2) % 3];
        row[0] = i;
        for (size_t j = 1; j <= b_length; j++) {
            row[j] = MIN(MIN(row[j - 1], above[j]) + 1, above[j - 1] + (a[i - 1] != b[j - 1]));
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                row[j] = MIN(row[j], rows[(i + 1) % 3][j - 2] + 1);
        }
    }
    return rows[a_length % 3][b_length];
}

void near_matches_offer(struct near_matches *matches, const char *name) {
    size_t wanted_length = strlen(matches->wanted);
    size_t length = strlen(name);
    size_t tolerance = MIN(1 + wanted_length / 4, 4);
    size_t longer = MAX(length, wanted_length);
    if (longer > LONGEST_COMPARED || longer - MIN(length, wanted_length) > tolerance)
        return;
    size_t distance = edit_distance(matches->wanted, wanted_length, name, length);
    if (distance == 0 || distance > tolerance || distance >= longer)
        return;

    size_t place = 0;
    for (; place < matches->count && matches->best[place].distance <= distance; place++)
        if (strcmp(matches->best[place].name, name) == 0)
            return;
    if (place == MAX_NEAR_MATCHES)
        return;
    matches->count = MIN(matches->count + 1, MAX_NEAR_MATCHES);
    memmove(&matches->best[place + 1], &matches->best[place],
            (matches->count - 1 - place) * sizeof(struct near_match));
    matches->best[place] = (struct near_match){name, distance};
}

const char *near_matches_hint(struct arena *arena, const struct near_matches *matches) {
    if (!matches->count)
        return NULL;
    const char *names = matches->best[0].name;
    for (size_t i = 1; i < matches->count; i++)
        names = arena_printf(arena, "%s%s%s", names, i + 1 < matches->count ? ", " : " or ",
                             matches->best[i].name);
    return arena_printf(arena, "did you mean %s?", names);
}
