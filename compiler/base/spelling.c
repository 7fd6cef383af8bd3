#include "compiler/base/spelling.h"

#include <string.h>
#include <sys/param.h>

enum {
    LONGEST_COMPARED = 127
};

/* The number of edits that turn a into b. An edit inserts, deletes or changes a character, or swaps two
 * neighbours. */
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

/* The length of a name's last component. Longer names may have more typing errors, but a prefix such as the
 * "syscall." of syscall.read is shared by many candidates, so it does not count. */
static size_t own_length(const char *name) {
    const char *last_dot = strrchr(name, '.');
    return strlen(last_dot ? last_dot + 1 : name);
}

void near_matches_offer(struct near_matches *matches, const char *name) {
    size_t wanted_length = strlen(matches->wanted);
    size_t length = strlen(name);
    size_t tolerance = MIN(1 + MAX(own_length(matches->wanted), own_length(name)) / 6, 4);
    size_t longer = MAX(length, wanted_length);
    if (longer > LONGEST_COMPARED || longer - MIN(length, wanted_length) > tolerance)
        return;
    size_t distance = edit_distance(matches->wanted, wanted_length, name, length);
    if (distance == 0 || distance > tolerance || distance >= longer)
        return;

    if (matches->count && distance > matches->distance)
        return;
    if (distance < matches->distance)
        matches->count = 0;
    matches->distance = distance;
    for (size_t i = 0; i < matches->count; i++)
        if (strcmp(matches->best[i], name) == 0)
            return;
    if (matches->count < MAX_NEAR_MATCHES)
        matches->best[matches->count++] = name;
}

const char *near_matches_hint(struct arena *arena, const struct near_matches *matches) {
    if (!matches->count)
        return NULL;
    const char *names = matches->best[0];
    for (size_t i = 1; i < matches->count; i++)
        names =
            arena_printf(arena, "%s%s%s", names, i + 1 < matches->count ? ", " : " or ", matches->best[i]);
    return arena_printf(arena, "did you mean %s?", names);
}
