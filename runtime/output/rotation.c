#include "runtime/output/rotation.h"

#include "compiler/base/same_file.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

static void name_file(struct rotation *rotation) {
    char *path = rotation->path;
    time_t now = time(NULL);
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
    size_t length = strftime(path, sizeof rotation->path, rotation->format, localtime(&now));
#pragma GCC diagnostic pop
    if (!length)
        snprintf(path, sizeof rotation->path, "%s", rotation->format);
    length = rotation->stem_length = strlen(path);
    if (rotation->most_bytes || rotation->file_count)
        snprintf(path + length, sizeof rotation->path - length, ".%zu", rotation->file_count);
}

static bool begin_file(struct rotation *rotation) {
    if (rotation->most_files && !rotation->kept)
        rotation->kept = calloc(rotation->most_files, sizeof *rotation->kept);
    if (rotation->most_files && !rotation->kept)
        return false;
    name_file(rotation);
    if (rotation->most_files) {
        char **oldest = &rotation->kept[rotation->file_count % rotation->most_files];
        if (*oldest)
            unlink(*oldest);
        free(*oldest);
        *oldest = strdup(rotation->path);
    }
    rotation->file_count++;
    rotation->bytes = 0;
    return true;
}

int rotation_next(struct rotation *rotation) {
    return begin_file(rotation) ? open(rotation->path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666) : -1;
}

/* The number in a name of the form STEM.NUMBER, as name_file writes it, or -1. */
static long number_in(const char *name, const char *stem, size_t stem_length) {
    const char *digits = name + stem_length + 1;
    if (strncmp(name, stem, stem_length + 1) != 0 || !isdigit((unsigned char)*digits) ||
        (*digits == '0' && digits[1]))
        return -1;
    char *end;
    long number = strtol(digits, &end, 10);
    return *end ? -1 : number;
}

/* Finds the numbered files of an earlier run. A run leaves consecutive numbers, which either start at 0 or
 * are as many as -S keeps. Returns false if the files do not fit that pattern. */
static bool find_earlier_series(struct rotation *rotation) {
    const char *slash = strrchr(rotation->path, '/'), *stem = slash ? slash + 1 : rotation->path;
    size_t stem_length = rotation->stem_length - (size_t)(stem - rotation->path);
    size_t count = 0, first = SIZE_MAX, end = 0;
    DIR *directory = opendir(dirname(strdupa(rotation->path)));
    for (const struct dirent *entry; directory && (entry = readdir(directory));) {
        long number = number_in(entry->d_name, stem, stem_length);
        if (number < 0)
            continue;
        count++;
        first = MIN(first, (size_t)number);
        end = MAX(end, (size_t)number + 1);
    }
    if (directory)
        closedir(directory);
    rotation->earlier_first = first;
    rotation->earlier_end = end;
    return !count || (end - first == count && (first == 0 || count == rotation->most_files));
}

/* A terminal may be both the script's source and the output. */
static bool is_script(const struct rotation *rotation) {
    struct stat status;
    return rotation->script_path && is_same_file(rotation->path, rotation->script_path) &&
           stat(rotation->path, &status) == 0 && S_ISREG(status.st_mode);
}

int rotation_open(struct rotation *rotation) {
    if (!begin_file(rotation))
        return -1;
    if (is_script(rotation))
        rotation->obstacle = "it is the script";
    else if (rotation->most_bytes && !find_earlier_series(rotation))
        rotation->obstacle =
            "other files there have that name with another number, and would be mixed up with "
            "this run's; move them, or give -o another name";
    if (rotation->obstacle)
        return -1;
    struct stat status;
    rotation->was_created = lstat(rotation->path, &status) != 0;
    rotation->has_earlier_output = rotation->earlier_end || (!rotation->was_created && status.st_size);
    return open(rotation->path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
}

bool rotation_replace_earlier(const struct rotation *rotation, int fd) {
    for (size_t number = MAX(1, rotation->earlier_first); number < rotation->earlier_end; number++) {
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%.*s.%zu", (int)rotation->stem_length, rotation->path, number);
        if (unlink(path) != 0 && errno != ENOENT)
            return false;
    }
    return ftruncate(fd, 0) == 0;
}

size_t rotation_take(struct rotation *rotation, const char *bytes, size_t size) {
    size_t room = rotation->most_bytes - rotation->bytes;
    if (rotation->most_bytes && size > room) {
        const char *newline = memrchr(bytes, '\n', room);
        size = newline ? (size_t)(newline + 1 - bytes) : rotation->bytes ? 0 : room;
    }
    rotation->bytes += size;
    return size;
}

void rotation_close(struct rotation *rotation) {
    for (size_t i = 0; rotation->kept && i < rotation->most_files; i++)
        free(rotation->kept[i]);
    free((void *)rotation->kept);
    rotation->kept = NULL;
}
