/* The file of -o, or under -S the series FILE.0, FILE.1 and so on. */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>

enum {
    MOST_KEPT_FILES = 10000
};

/* Set the first group of fields, and zero the rest. */
struct rotation {
    const char *format;      /* for strftime */
    size_t most_bytes;       /* of a file; 0 for a single file without a number */
    size_t most_files;       /* 0 to keep all */
    const char *script_path; /* must not be written to; may be NULL */

    char path[PATH_MAX]; /* of the latest file */
    size_t file_count, bytes;
    char **kept; /* the paths of the last most_files */

    const char *obstacle; /* why rotation_open failed, if errno does not tell */
    bool was_created, has_earlier_output;
    size_t earlier_first, earlier_end; /* the numbers of the files that an earlier run left */
    size_t stem_length;                /* of the first path, without its number */
};

/* Opens the first file, and changes none that exists. Returns its descriptor, or -1. */
int rotation_open(struct rotation *rotation);
/* Empties the first file, and removes the rest of an earlier run's series. Returns false with errno set. */
bool rotation_replace_earlier(const struct rotation *rotation, int fd);
/* Creates the next file and removes the oldest. Returns its descriptor, or -1 with errno set. */
int rotation_next(struct rotation *rotation);
/* How many of the bytes belong in the latest file: whole lines, unless one is too long for any file. */
size_t rotation_take(struct rotation *rotation, const char *bytes, size_t size);
void rotation_close(struct rotation *rotation);
