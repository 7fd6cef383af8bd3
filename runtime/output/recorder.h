/* The flight recorder of -F without -o: a ring that keeps the latest output, and the files that it is dumped
 * to.
 *
 * The ring holds whole records. A record is the output of one hit, or one of tapster's own messages. */
#pragma once

#include "runtime/output/backlog.h"

#include <limits.h>
#include <stdint.h>

struct recorder {
    char *ring; /* each record follows its size, which is a uint32_t */
    size_t capacity, start, used;
    struct backlog unfinished; /* the record that is being written */
    struct backlog oversized;  /* during a dump, a last record that does not fit the ring */
    uint64_t overwritten;      /* records, since the last dump */

    char directory[PATH_MAX];
    int directory_fd;
    const char *extension;
    unsigned dump_count, removed_count;
    size_t bytes_on_disk;
    int dump_error; /* why the last attempt failed, or 0 */
    bool is_dump_requested;
    int64_t last_dump_ns;

    /* Called at the start of a dump. What it writes to the recorder goes at the top of the file. */
    void (*write_heading)(void *data);
    void *data;
};

/* Creates a private directory for the dumps. Returns false with errno set. `extension` ends their names. */
bool recorder_open(struct recorder *recorder, size_t capacity, const char *extension);
/* Removes the directory if it is empty. */
void recorder_close(struct recorder *recorder);

/* Adds to the unfinished record. Returns false for lack of memory. */
bool recorder_add(struct recorder *recorder, const char *bytes, size_t size);
/* Moves the unfinished record into the ring, and makes a requested dump if that is due. */
void recorder_end_record(struct recorder *recorder);
/* Writes the ring to a new file and empties it. After a failure the ring is kept, and dump_error is set. */
void recorder_dump(struct recorder *recorder);
