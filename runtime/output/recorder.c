#include "runtime/output/recorder.h"

#include "runtime/kernel/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <paths.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

/* A stall often makes many hits ask for a dump at once. The first is served at once, and the rest together.
 */
#define DUMP_INTERVAL_NS NS_PER_SECOND
/* A dump gets its real name only when it is complete. */
#define PARTIAL_NAME ".partial"

enum {
    RINGS_ON_DISK = 16,
    LEAST_FILE_COST = 16 * 1024, /* which bounds the number of small dumps too */
};

bool recorder_open(struct recorder *recorder, size_t capacity, const char *extension) {
    *recorder = (struct recorder){.capacity = capacity, .extension = extension};
    const char *parent = getenv("TMPDIR");
    snprintf(recorder->directory, sizeof recorder->directory, "%s%stapster-flight-XXXXXX",
             parent && *parent ? parent : _PATH_VARTMP, parent && *parent ? "/" : "");
    if (!mkdtemp(recorder->directory))
        return false;
    recorder->directory_fd = open(recorder->directory, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (recorder->directory_fd < 0 || !(recorder->ring = malloc(capacity))) {
        int error = errno;
        recorder_close(recorder);
        errno = error;
        return false;
    }
    flock(recorder->directory_fd, LOCK_EX | LOCK_NB); /* systemd-tmpfiles leaves a locked directory alone */
    return true;
}

void recorder_close(struct recorder *recorder) {
    if (recorder->directory_fd >= 0)
        close(recorder->directory_fd);
    rmdir(recorder->directory);
    backlog_remove(&recorder->unfinished, recorder->unfinished.size);
    free(recorder->ring);
}

bool recorder_add(struct recorder *recorder, const char *bytes, size_t size) {
    return backlog_add(&recorder->unfinished, bytes, size);
}

/* Bytes of the ring, in two parts if they wrap around its end. The second part is at the start of the ring.
 */
struct span {
    char *first;
    size_t first_size, second_size;
};

/* `offset` counts from the oldest byte. */
static struct span span_at(const struct recorder *recorder, size_t offset, size_t size) {
    size_t position = (recorder->start + offset) % recorder->capacity;
    size_t first_size = MIN(size, recorder->capacity - position);
    return (struct span){recorder->ring + position, first_size, size - first_size};
}

static uint32_t size_of_record_at(const struct recorder *recorder, size_t offset) {
    uint32_t size;
    struct span span = span_at(recorder, offset, sizeof size);
    memcpy(&size, span.first, span.first_size);
    memcpy((char *)&size + span.first_size, recorder->ring, span.second_size);
    return size;
}

static void append(struct recorder *recorder, const void *bytes, size_t size) {
    struct span span = span_at(recorder, recorder->used, size);
    memcpy(span.first, bytes, span.first_size);
    memcpy(recorder->ring, (const char *)bytes + span.first_size, span.second_size);
    recorder->used += size;
}

static void keep_record(struct recorder *recorder, const char *bytes, size_t size) {
    size_t needed = sizeof(uint32_t) + size;
    for (; recorder->used + needed > recorder->capacity; recorder->overwritten++) {
        size_t oldest = sizeof(uint32_t) + size_of_record_at(recorder, 0);
        recorder->start = (recorder->start + oldest) % recorder->capacity;
        recorder->used -= oldest;
    }
    append(recorder, &(uint32_t){size}, sizeof(uint32_t));
    append(recorder, bytes, size);
}

/* A record that is larger than the ring, such as a long report, goes straight to a dump, after what the ring
 * holds. */
static void dump_with_record(struct recorder *recorder) {
    recorder->oversized = recorder->unfinished;
    recorder->unfinished = (struct backlog){0};
    recorder_dump(recorder);
    recorder->overwritten += recorder->dump_error != 0;
    backlog_remove(&recorder->oversized, recorder->oversized.size);
}

void recorder_end_record(struct recorder *recorder) {
    struct backlog *record = &recorder->unfinished;
    if (sizeof(uint32_t) + record->size > recorder->capacity)
        dump_with_record(recorder);
    else if (record->size)
        keep_record(recorder, record->memory + record->start, record->size);
    backlog_remove(record, record->size);
    if (!recorder->is_dump_requested)
        return;
    /* A request must not wait so long that the output it was meant for is overwritten. */
    bool is_urgent = recorder->used > recorder->capacity / 2 && !recorder->dump_error;
    if (is_urgent || !recorder->last_dump_ns ||
        clock_ns(CLOCK_MONOTONIC) - recorder->last_dump_ns >= DUMP_INTERVAL_NS)
        recorder_dump(recorder);
}

struct dump_name {
    char text[NAME_MAX];
};

static struct dump_name name_of_dump(const struct recorder *recorder, unsigned number) {
    struct dump_name name;
    snprintf(name.text, sizeof name.text, "%06u.%s", number, recorder->extension);
    return name;
}

static void write_backlog(FILE *file, const struct backlog *backlog) {
    if (backlog->size)
        fwrite(backlog->memory + backlog->start, 1, backlog->size, file);
}

/* Returns false with errno set. */
static bool write_file(struct recorder *recorder) {
    int fd = openat(recorder->directory_fd, PARTIAL_NAME, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    FILE *file = fd < 0 ? NULL : fdopen(fd, "w");
    if (!file) {
        if (fd >= 0)
            close(fd);
        return false;
    }
    write_backlog(file, &recorder->unfinished);
    for (size_t offset = 0; offset < recorder->used && !ferror(file);) {
        uint32_t size = size_of_record_at(recorder, offset);
        struct span span = span_at(recorder, offset + sizeof size, size);
        fwrite(span.first, 1, span.first_size, file);
        fwrite(recorder->ring, 1, span.second_size, file);
        offset += sizeof size + size;
    }
    write_backlog(file, &recorder->oversized);
    bool has_failed = ferror(file);
    return fclose(file) == 0 && !has_failed &&
           renameat(recorder->directory_fd, PARTIAL_NAME, recorder->directory_fd,
                    name_of_dump(recorder, recorder->dump_count + 1).text) == 0;
}

/* Returns 0 if the user has moved the dump away. */
static size_t cost_of_dump(const struct recorder *recorder, unsigned number) {
    struct stat status;
    if (fstatat(recorder->directory_fd, name_of_dump(recorder, number).text, &status, 0) < 0)
        return 0;
    return MAX((size_t)status.st_size, LEAST_FILE_COST);
}

/* Removes the oldest dumps, so that a script that keeps asking for more cannot fill the disk. */
static void make_room_on_disk(struct recorder *recorder) {
    size_t most = RINGS_ON_DISK * recorder->capacity - recorder->used;
    if (recorder->bytes_on_disk <= most)
        return;
    recorder->bytes_on_disk = 0;
    unsigned number = recorder->dump_count;
    for (size_t cost; number > recorder->removed_count; number--, recorder->bytes_on_disk += cost)
        if (recorder->bytes_on_disk + (cost = cost_of_dump(recorder, number)) > most)
            break;
    while (recorder->removed_count < number)
        unlinkat(recorder->directory_fd, name_of_dump(recorder, ++recorder->removed_count).text, 0);
}

void recorder_dump(struct recorder *recorder) {
    make_room_on_disk(recorder);
    recorder->write_heading(recorder->data);
    recorder->dump_error = write_file(recorder) ? 0 : errno;
    backlog_remove(&recorder->unfinished, recorder->unfinished.size);
    recorder->last_dump_ns = clock_ns(CLOCK_MONOTONIC);
    if (recorder->dump_error) {
        unlinkat(recorder->directory_fd, PARTIAL_NAME, 0);
        return;
    }
    recorder->bytes_on_disk += cost_of_dump(recorder, ++recorder->dump_count);
    recorder->used = recorder->overwritten = 0;
    recorder->is_dump_requested = false;
}
