/* The file of -o, or under -S the series FILE.0, FILE.1 and so on. */
#pragma once

#include <limits.h>
#include <stddef.h>

enum {
    MOST_KEPT_FILES = 10000
};

/* Set the first group of fields, and zero the rest. */
struct rotation {
    const char *format; /* for strftime */
    size_t most_bytes;  /* of a file; 0 for a single file without a number */
    size_t most_files;  /* 0 to keep all */

    char path[PATH_MAX]; /* of the latest file */
    size_t file_count, bytes;
    char **kept; /* the paths of the last most_files */
};

/* Creates the next file and removes the oldest. Returns its descriptor, or -1 with errno set. */
int rotation_next(struct rotation *rotation);
/* How many of the bytes belong in the latest file: whole lines, unless one is too long for any file. */
size_t rotation_take(struct rotation *rotation, const char *bytes, size_t size);
void rotation_close(struct rotation *rotation);
