/* The processes that generate code: finds out what each can tell about its code, keeps that up to date, and
 * gives handlers what they need of it. */
#include "runtime/lib/stack_work.h"
#include "runtime/symbols/jit.h"

#include <bpf/bpf.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#define LOG_SEARCH_NS (250 * NS_PER_MS)

enum {
    RESTS_PER_PUBLISHING = 20 /* so that making tables takes a small share of the time */
};

static const struct jit_runtime runtimes[] = {
    {"libjvm.so*", "JVM", WARNED_OF_JVM,
     "start it with -XX:+PreserveFramePointer, and run \"jcmd PID Compiler.perfmap\" before tracing"},
    {"libcoreclr.so*", ".NET", WARNED_OF_DOTNET, "start it with DOTNET_PerfMapEnabled=1 in its environment"},
    {"libnode.so*", "Node", WARNED_OF_NODE,
     "start it with --perf-basic-prof --interpreted-frames-native-stack"},
    {"node", "Node", WARNED_OF_NODE, "start it with --perf-basic-prof --interpreted-frames-native-stack"},
};

/* Recognises the runtime by the files that the process has mapped. A process that writes a jitdump maps that
 * too, so that a profiler finds it. */
static void inspect_mapping(struct symbols *symbols, struct jit_process *process, char *line) {
    /* "start-end r-xp offset device inode /name" */
    char *at, *name = strchr(line, '/'), route[MAPPING_PATH_BYTES], dump[MAPPING_PATH_BYTES];
    word start = strtoull(line, &at, 16), end = strtoull(at + 1, &at, 16);
    if (!name || at[strlen(" r-")] != 'x')
        return;
    name[strcspn(name, "\n")] = '\0';
    spell_mapping_path(route, process->pid, start, end);
    snprintf(dump, sizeof dump, "jit-%" PRIu64 ".dump*", process->own_pid);
    if (process->log.fd < 0 && fnmatch(dump, basename(name), 0) == 0)
        open_code_log(symbols, process, route, name);
    for (size_t i = 0; i < COUNT_OF(runtimes) && !process->runtime; i++) {
        if (fnmatch(runtimes[i].file_pattern, basename(name), 0) != 0)
            continue;
        process->runtime = &runtimes[i];
        if (runtimes[i].warning == WARNED_OF_JVM)
            process->hotspot = open_hotspot(process, route, start, strtoull(at + strlen(" r-xp"), NULL, 16),
                                            &process->hotspot_failure);
    }
}

static void inspect_mappings(struct symbols *symbols, struct jit_process *process) {
    char path[MAPPING_PATH_BYTES], *line = NULL;
    snprintf(path, sizeof path, "/proc/%" PRIu64 "/maps", process->pid);
    FILE *stream = fopen(path, "re");
    for (size_t size = 0; stream && getline(&line, &size, stream) > 0;)
        inspect_mapping(symbols, process, line);
    free(line);
    if (stream)
        fclose(stream);
    /* A JVM's perf map lists the code of one moment, and is not added to when that code is replaced. */
    process->log.is_unreliable |= process->hotspot_failure != NULL;
}

void refresh_jit_process(struct symbols *symbols, struct jit_process *process) {
    if (process->hotspot) {
        process->has_changed |= find_hotspot_code(process->hotspot);
        return;
    }
    if (process->log.fd < 0)
        open_code_log(symbols, process, NULL, NULL);
    read_code_log(symbols, process);
}

static bool is_log_current(const struct code_log *log) {
    return log->fd >= 0 && !log->is_buffered && !log->is_unreliable && !log->is_abandoned;
}

/* The address stays valid for as long as the log is open. */
static word kernel_address_of_size(struct symbols *symbols, int fd) {
    void *mapped = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE, fd, 0);
    if (mapped == MAP_FAILED)
        return 0;
    word address = call_kernel(symbols, ROUTINE_own_file_size_at, (word)mapped, 0, 0);
    munmap(mapped, 1);
    return address;
}

static void add_entry_rows(const struct jit_process *process, word window, const struct code_entry *entry,
                           struct row_builder builders[2]) {
    word start = MAX(entry->start, window), end = MIN(entry->end, window + JIT_WINDOW_BYTES);
    word stamp = process->hotspot ? entry->stamp : process->facts.known_stamp;
    bool is_sure;
    if (start != entry->start || start >= end || find_code(process, start, stamp, &is_sure) != entry ||
        !is_sure || entry->is_doubtful)
        return;
    word key = FILE_OFFSET_OF(with_stamp(start - window, stamp));
    add_range(&builders[0], key, key + (end - start),
              TEXT_ROW(entry->end - entry->start, add_text(&builders[0], entry->name)), 0);
    add_range(&builders[1], key, key + (end - start), TEXT_ROW(0, 1), 0);
}

/* A handler may be searching the tables that these replace, so those are dropped only at the next turn. */
static void publish_tables(struct symbols *symbols, const struct jit_process *process, word number) {
    static const enum file_table tables[2] = {TABLE_SYMBOLS, TABLE_MODULE};
    struct known_file *file = symbols->files[number];
    struct arena scratch = {0};
    struct row_builder builders[2] = {{.arena = &scratch}, {.arena = &scratch}};
    add_text(&builders[1], ""); /* so that the module's text is at position 1 */
    add_text(&builders[1], module_of_code(process));
    for (const struct code_entry *entry = process->newest; entry; entry = entry->previous)
        add_entry_rows(process, file->window, entry, builders);
    drop_pages(&symbols->pages, file->pages[0]);
    file->pages[0] = file->pages[1];
    file->pages[1].first = symbols->pages.last_number + 1;
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        struct page_range used;
        struct rows rows = finish_rows(&builders[i], &scratch);
        struct paged_table paged = store_rows(&symbols->pages, &rows, &used);
        __atomic_store(&file_of(FILE_ADDRESS(number, 0))->tables[tables[i]], &paged, __ATOMIC_RELEASE);
    }
    file->pages[1].end = symbols->pages.last_number + 1;
    arena_free(&scratch);
}

static void update_facts(struct symbols *symbols, struct jit_process *process) {
    struct jit_facts *facts = &process->facts;
    const struct code_log *log = &process->log;
    if (process->hotspot) {
        facts->hotspot = process->hotspot->layout;
    } else if (is_log_current(log) && log->replacing_stamp <= LAST_STAMP) {
        facts->log_size = facts->log_size ? facts->log_size : kernel_address_of_size(symbols, log->fd);
        facts->known_size = log->position;
        facts->known_stamp = MAX(log->replacing_stamp, 1);
    } else {
        facts->log_size = facts->known_stamp = 0;
    }
}

static void mark_windows_ready(const struct symbols *symbols, const struct jit_process *process) {
    for (word number = 0; number < MOST_USER_FILES; number++)
        if (symbols->files[number] && symbols->files[number]->jit == process) {
            file_of(FILE_ADDRESS(number, 0))->jit_page = process->page;
            __atomic_store_n(&file_of(FILE_ADDRESS(number, 0))->is_ready, true, __ATOMIC_RELEASE);
        }
}

/* A name that is only printed is looked up by user space. Handlers get tables only if they inspect names. */
static void publish(struct symbols *symbols, struct jit_process *process) {
    const unsigned inspects_names = NEED_SYMBOL_TABLES | NEED_TABLES_AHEAD;
    int64_t start_ns = clock_ns(CLOCK_MONOTONIC);
    process->has_changed = false;
    /* Until a JVM has started, handlers leave its stacks to user space. */
    if (process->hotspot && !process->hotspot->layout.interpreter_start)
        return;
    if (!process->hotspot && process->log.fd < 0)
        return mark_windows_ready(symbols, process);
    update_facts(symbols, process);
    bool has_tables = (symbols->needs & inspects_names) == inspects_names &&
                      (process->hotspot || process->facts.known_stamp);
    for (word number = 0; has_tables && number < MOST_USER_FILES; number++)
        if (symbols->files[number] && symbols->files[number]->jit == process)
            publish_tables(symbols, process, number);
    process->facts.tabled_stamp = has_tables ? process->facts.known_stamp : 0;

    struct page page = {0};
    memcpy(&page, &process->facts, sizeof process->facts);
    process->page = process->page ? process->page : ++symbols->pages.last_number;
    process->has_changed = bpf_map_update_elem(symbols->pages.fd, &process->page, &page, BPF_ANY) != 0;
    mark_windows_ready(symbols, process);
    int64_t now_ns = clock_ns(CLOCK_MONOTONIC);
    process->publishing_due_ns = now_ns + (now_ns - start_ns) * RESTS_PER_PUBLISHING;
}

static struct jit_process *open_process(struct symbols *symbols, word space, word pid) {
    for (struct jit_process *known = symbols->jit.processes; known; known = known->next)
        if (known->space == space)
            return known;
    struct jit_process *process = resize_block(NULL, sizeof *process);
    *process = (struct jit_process){.next = symbols->jit.processes,
                                    .space = space,
                                    .pid = pid,
                                    .opened_ns = clock_ns(CLOCK_MONOTONIC),
                                    .log.fd = -1};
    symbols->jit.processes = process;
    find_log_directory(symbols, process);
    return process;
}

void open_window(struct symbols *symbols, word number, word space, word pid, word address) {
    struct known_file *file = symbols->files[number];
    file->jit = open_process(symbols, space, pid);
    file->jit->windows++;
    file->window = address & -JIT_WINDOW_BYTES;
    file->pid = pid;
    /* An earlier window may have been an executable stack, from before the runtime was loaded. */
    if (!file->jit->runtime)
        inspect_mappings(symbols, file->jit);
    refresh_jit_process(symbols, file->jit);
    /* An open directory would keep its file system from being unmounted. */
    if (file->jit->directory >= 0 && (file->jit->hotspot || file->jit->log.fd >= 0)) {
        close(file->jit->directory);
        file->jit->directory = -1;
    }
    publish(symbols, file->jit);
}

void close_window(struct symbols *symbols, struct known_file *file) {
    struct jit_process *process = file->jit, **link = &symbols->jit.processes;
    if (!process || --process->windows)
        return;
    while (*link != process)
        link = &(*link)->next;
    *link = process->next;
    if (process->page)
        drop_pages(&symbols->pages, (struct page_range){process->page, process->page + 1});
    const int descriptors[] = {process->log.fd, process->directory,
                               process->hotspot ? process->hotspot->memory : -1};
    for (size_t i = 0; i < COUNT_OF(descriptors); i++)
        if (descriptors[i] >= 0)
            close(descriptors[i]);
    symbols->jit.bytes -= process->bytes;
    word_map_free(&process->buckets);
    arena_free(&process->arena);
    free(process);
}

void tend_jit_processes(struct symbols *symbols) {
    int64_t now_ns = symbols->jit.processes ? clock_ns(CLOCK_MONOTONIC) : 0;
    for (struct jit_process *process = symbols->jit.processes; process; process = process->next) {
        if (now_ns < process->publishing_due_ns)
            continue;
        refresh_jit_process(symbols, process);
        if (!process->hotspot && process->log.fd < 0)
            process->publishing_due_ns = now_ns + LOG_SEARCH_NS;
        else if (process->has_changed)
            publish(symbols, process);
    }
}

const char *module_of_code(const struct jit_process *process) {
    return process->hotspot ? "JVM" : process->log.path;
}
