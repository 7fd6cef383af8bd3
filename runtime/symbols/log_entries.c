/* Parses the two logs of generated code that perf defines.
 *
 * A perf map has a line "START SIZE NAME" for each piece of code, with the numbers in hex. A jitdump has
 * binary records, which also hold a time and the code itself. Neither says when code is freed. */
#include "runtime/symbols/jit.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

enum {
    CHUNK_BYTES = 64 * 1024,
    /* Of a longer perf map, only the end is read. Later lines win, so no name is wrong because of that. */
    LONGEST_PERF_MAP = 64 << 20,
    MOST_RECORDS_AT_ONCE = 1 << 21,
    /* A stamp counts units that are smaller than nearly any entry, so that each entry has its own. */
    PERF_MAP_SIZE_SHIFT = 4,
    JITDUMP_SIZE_SHIFT = 5,
    JITDUMP_MAGIC = 0x4a695444,
    JITDUMP_USES_CYCLES = 1,
    CODE_LOAD = 0,
    CODE_MOVE = 1,
    USER_ADDRESS_BITS = 56,
};

/* A log that has ended within an entry for this long is not merely in the middle of a write. */
#define LONGEST_WRITE_NS (100 * NS_PER_MS)

struct jitdump_header {
    uint32_t magic, version, size, machine, padding, pid;
    uint64_t time, flags;
};

struct jitdump_record {
    uint32_t kind, size;
    uint64_t time;
    uint32_t pid, tid;
    uint64_t mapped_address;
    union {
        struct {
            uint64_t address, size, index;
            char name[MOST_NAME_BYTES];
        } load;
        struct {
            uint64_t from, to, size;
        } move;
    };
};

/* Adds the entry that ends at the log's position. */
static void add_logged(struct symbols *symbols, struct jit_process *process, word start, word size,
                       const char *name, bool is_old) {
    struct code_log *log = &process->log;
    if (!size || (start | size) >> USER_ADDRESS_BITS || !*name)
        return;
    bool is_new = log->position > log->first_size;
    word stamp = stamp_for_size(&process->facts, MAX(log->position, log->first_size));
    stamp = stamp ? stamp : LAST_STAMP + 1;
    if (is_new && overlaps_known_code(process, start, start + size))
        log->replacing_stamp = stamp;
    log->is_abandoned = !add_code(symbols, process,
                                  (struct code_entry){.start = start,
                                                      .end = start + size,
                                                      .name = name,
                                                      .stamp = stamp,
                                                      .is_old = is_old || (!is_new && log->was_quiet),
                                                      .shares_stamp = is_new && stamp == log->last_stamp});
    log->last_stamp = stamp;
}

static void parse_line(struct symbols *symbols, struct jit_process *process, const char *line) {
    char *size_text, *name;
    word start = strtoull(line, &size_text, 16), size = strtoull(size_text, &name, 16);
    if (size_text > line && *size_text == ' ' && *name == ' ')
        add_logged(symbols, process, start, size, name + strspn(name, " "), false);
}

static void read_perf_map(struct symbols *symbols, struct jit_process *process, word size) {
    struct code_log *log = &process->log;
    if (size - log->position > LONGEST_PERF_MAP) {
        log->is_unreliable |= log->position; /* earlier entries may be replaced in the part left out */
        log->position = size - LONGEST_PERF_MAP;
        log->is_in_long_line = true;
    }
    char *chunk = resize_block(NULL, CHUNK_BYTES + 1);
    for (word before = UINT64_MAX; log->position != before && log->position < size && !log->is_abandoned;) {
        before = log->position;
        ssize_t count = pread(log->fd, chunk, MIN(CHUNK_BYTES, size - before), (off_t)before);
        char *line = chunk, *end = chunk + MAX(count, 0);
        for (char *newline; !log->is_abandoned && (newline = memchr(line, '\n', end - line));
             line = newline + 1) {
            *newline = '\0';
            log->position += newline + 1 - line;
            if (!log->is_in_long_line)
                parse_line(symbols, process, line);
            log->is_in_long_line = false;
        }
        /* A line that fills a chunk is cut, and the rest of it is skipped. */
        if (line == chunk && count == CHUNK_BYTES) {
            *end = '\0';
            log->position += CHUNK_BYTES;
            if (!log->is_in_long_line)
                parse_line(symbols, process, line);
            log->is_in_long_line = true;
        }
    }
    free(chunk);
}

static void take_record(struct symbols *symbols, struct jit_process *process, struct jitdump_record *record) {
    bool is_old = process->log.has_usable_times && record->time < (word)symbols->jit.start_ns, is_sure;
    if (record->kind == CODE_LOAD) {
        record->load.name[MOST_NAME_BYTES - 1] = '\0';
        add_logged(symbols, process, record->load.address, record->load.size, record->load.name, is_old);
    } else if (record->kind == CODE_MOVE) {
        const struct code_entry *moved = find_code(process, record->move.from, LAST_STAMP + 1, &is_sure);
        add_logged(symbols, process, record->move.to, record->move.size, moved ? moved->name : "[unknown]",
                   is_old);
    }
}

static void read_jitdump(struct symbols *symbols, struct jit_process *process, word size) {
    const size_t prefix_bytes = offsetof(struct jitdump_record, pid);
    struct code_log *log = &process->log;
    struct jitdump_header header;
    if (!log->position) {
        if (pread(log->fd, &header, sizeof header, 0) != sizeof header)
            return;
        log->is_abandoned =
            header.magic != JITDUMP_MAGIC || header.size < sizeof header || header.size > size;
        log->has_usable_times = !(header.flags & JITDUMP_USES_CYCLES);
        log->position = log->is_abandoned ? 0 : header.size;
    }
    for (size_t count = 0; !log->is_abandoned && log->position + prefix_bytes <= size; count++) {
        struct jitdump_record record = {0};
        if (pread(log->fd, &record, sizeof record, (off_t)log->position) < (ssize_t)prefix_bytes ||
            record.size > size - log->position)
            return;
        log->is_abandoned = record.size < prefix_bytes || count == MOST_RECORDS_AT_ONCE;
        if (log->is_abandoned)
            return;
        if (record.size < sizeof record)
            memset((char *)&record + record.size, 0, sizeof record - record.size);
        log->position += record.size;
        take_record(symbols, process, &record);
    }
}

/* Reads the bytes before the position, and returns whether they are those of the last call. */
static bool reread_last_bytes(struct code_log *log) {
    char bytes[sizeof log->last_bytes] = {0};
    size_t count = MIN(log->position, sizeof bytes);
    bool is_same = pread(log->fd, bytes, count, (off_t)(log->position - count)) == (ssize_t)count &&
                   memcmp(bytes, log->last_bytes, sizeof bytes) == 0;
    memcpy(log->last_bytes, bytes, sizeof bytes);
    return is_same;
}

void read_code_log(struct symbols *symbols, struct jit_process *process) {
    struct code_log *log = &process->log;
    struct stat status;
    if (log->fd < 0 || log->is_abandoned || fstat(log->fd, &status) != 0)
        return;
    word size = status.st_size;
    if (status.st_size != log->status.st_size ||
        memcmp(&status.st_mtim, &log->status.st_mtim, sizeof status.st_mtim) != 0) {
        log->status = status;
        log->changed_ns = clock_ns(CLOCK_MONOTONIC);
        process->has_changed = true;
        process->facts.first_size = log->first_size;
        process->facts.size_shift = log->is_jitdump ? JITDUMP_SIZE_SHIFT : PERF_MAP_SIZE_SHIFT;
        /* A log that is written anew is a list of the code at one moment, and its size tells no time. */
        if (!reread_last_bytes(log)) {
            log->position = 0;
            log->is_in_long_line = false;
            log->is_unreliable = true;
        }
        (log->is_jitdump ? read_jitdump : read_perf_map)(symbols, process, size);
        reread_last_bytes(log);
    } else if (!log->is_buffered && (log->position < size || (log->is_jitdump && !size)) &&
               clock_ns(CLOCK_MONOTONIC) - log->changed_ns > LONGEST_WRITE_NS) {
        log->is_buffered = process->has_changed = true;
    }
    /* A writer that starts with an empty jitdump holds even its header back. */
    log->is_buffered |= log->is_jitdump && !log->first_size;
}
