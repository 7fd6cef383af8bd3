/* Reads files as processes map them, which is mostly before a handler needs them. For a script
 * that loses nothing if other files are read late, it reads only the interpreters of Python and Ruby.
 *
 * The kernel reports each new executable mapping through a dummy perf event. A mapping is missed if the
 * buffer is full, or if its CPU came online later. Its file is then read at its first hit, like any other. */
#include "compiler/target/root.h"
#include "runtime/kernel/perf_context.h"
#include "runtime/lib/stack_work.h"
#include "runtime/symbols/inside.h"
#include "runtime/symbols/languages.h"
#include "runtime/symbols/symbols.h"

#include <bpf/libbpf.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <unistd.h>

#define DELETED_SUFFIX " (deleted)"

enum {
    DATA_BYTES = 16 * 1024,
    MOST_ANCESTORS = 64,
};

/* A PERF_RECORD_MMAP2. */
struct mapping_event {
    struct perf_event_header header;
    uint32_t pid, tid;
    word start, length, offset;
    word device, inode, inode_generation;
    uint32_t protection, flags;
    char path[PATH_MAX + sizeof(word)];
};

static size_t buffer_size(void) {
    return (size_t)getpagesize() + DATA_BYTES;
}

/* Opens the event for the tasks of a cgroup. That takes the cgroup's perf_event controller, which cgroup v2
 * has unless cgroup v1 uses it. Without it, or without a cgroup, the event is for all tasks. */
static int open_watch(struct perf_event_attr *attributes, int cgroup_fd, int cpu) {
    int fd = cgroup_fd < 0 ? -1
                           : (int)syscall(SYS_perf_event_open, attributes, cgroup_fd, cpu, -1,
                                          PERF_FLAG_FD_CLOEXEC | PERF_FLAG_PID_CGROUP);
    if (fd >= 0)
        activate_perf_context(cpu);
    return fd >= 0 ? fd : (int)syscall(SYS_perf_event_open, attributes, -1, cpu, -1, PERF_FLAG_FD_CLOEXEC);
}

void watch_mappings(struct symbols *symbols, const struct options *options) {
    int cgroup_fd = options->cgroup.id ? open(options->cgroup.directory, O_RDONLY | O_CLOEXEC) : -1;
    symbols->watches_family = traces_target_family(options);
    struct perf_event_attr attributes = {.type = PERF_TYPE_SOFTWARE,
                                         .size = sizeof attributes,
                                         .config = PERF_COUNT_SW_DUMMY,
                                         .mmap = 1,
                                         .mmap2 = 1};
    for (int cpu = 0; cpu < libbpf_num_possible_cpus(); cpu++) {
        int fd = open_watch(&attributes, cgroup_fd, cpu);
        if (fd < 0)
            continue;
        /* The buffer keeps the event alive. */
        void *buffer = mmap(NULL, buffer_size(), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
        close(fd);
        if (buffer != MAP_FAILED)
            vector_push(symbols->arena, &symbols->watches, buffer);
    }
    if (cgroup_fd >= 0)
        close(cgroup_fd);
}

void stop_watching_mappings(struct symbols *symbols) {
    vector_each (buffer, &symbols->watches)
        munmap(*buffer, buffer_size());
}

/* Returns 0 if the process is gone. */
static word parent_of(word pid) {
    char text[256] = "";
    snprintf(text, sizeof text, "/proc/%" PRIu64 "/stat", pid);
    FILE *file = fopen(text, "re");
    if (!file)
        return 0;
    text[fread(text, 1, sizeof text - 1, file)] = '\0';
    fclose(file);
    const char *name_end = strrchr(text, ')');
    return name_end && strlen(name_end) > strlen(") S ") ? strtoull(name_end + strlen(") S "), NULL, 10) : 0;
}

static bool may_be_traced(const struct symbols *symbols, word pid) {
    for (int depth = 0; symbols->watches_family && pid && pid != CONTROL->target && depth < MOST_ANCESTORS;
         depth++)
        pid = parent_of(pid);
    return symbols->watches_family ? pid == CONTROL->target : pid != 0;
}

static void read_mapped_file(struct symbols *symbols, struct mapping_event *event) {
    word seen = FRAME(
        KEPT_INODE, hash_word(hash_word(hash_word(0, event->device), event->inode), event->inode_generation));
    bool reads_all = symbols->needs & NEED_TABLES_AHEAD;
    if (!event->inode || (!reads_all && !is_named_like_interpreter(event->path)) ||
        find_kept(symbols, seen) || !may_be_traced(symbols, event->pid))
        return;
    char *suffix = event->path + strlen(event->path) - MIN(strlen(event->path), strlen(DELETED_SUFFIX));
    if (strcmp(suffix, DELETED_SUFFIX) == 0)
        *suffix = '\0';
    char route[MAPPING_PATH_BYTES];
    spell_mapping_path(route, event->pid, event->start, event->start + event->length);
    /* A program that has already ended is likely to run again. */
    struct arena scratch = {0};
    const char *in_root = find_in_root(&scratch, event->path).path;
    __auto_type adopt = reads_all ? adopt_file : adopt_unread_file;
    if (adopt(symbols, route, event->path, event->pid) ||
        adopt(symbols, in_root ? in_root : event->path, event->path, event->pid))
        keep(symbols, seen, NULL, 0);
    arena_free(&scratch);
}

/* A record may wrap around the end. */
static void copy_record(void *to, const struct perf_event_mmap_page *buffer, word position, size_t size) {
    const char *data = (const char *)buffer + buffer->data_offset;
    size_t start = position % DATA_BYTES;
    size_t first = MIN(size, DATA_BYTES - start);
    memcpy(to, data + start, first);
    memcpy((char *)to + first, data, size - first);
}

void symbols_read_ahead(struct symbols *symbols) {
    tend_jit_processes(symbols);
    vector_each (item, &symbols->watches) {
        struct perf_event_mmap_page *buffer = *item;
        word head = __atomic_load_n(&buffer->data_head, __ATOMIC_ACQUIRE);
        while (buffer->data_tail < head) {
            struct mapping_event event = {0};
            copy_record(&event.header, buffer, buffer->data_tail, sizeof event.header);
            copy_record(&event, buffer, buffer->data_tail, MIN(event.header.size, sizeof event - 1));
            __atomic_store_n(&buffer->data_tail, buffer->data_tail + event.header.size, __ATOMIC_RELEASE);
            if (event.header.type == PERF_RECORD_MMAP2)
                read_mapped_file(symbols, &event);
        }
    }
}
