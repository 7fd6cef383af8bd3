#include "runtime/output/rotation.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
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
    length = strlen(path);
    if (rotation->most_bytes || rotation->file_count)
        snprintf(path + length, sizeof rotation->path - length, ".%zu", rotation->file_count);
}

int rotation_next(struct rotation *rotation) {
    if (rotation->most_files && !rotation->kept)
        rotation->kept = calloc(rotation->most_files, sizeof *rotation->kept);
    if (rotation->most_files && !rotation->kept)
        return -1;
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
    return open(rotation->path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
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
