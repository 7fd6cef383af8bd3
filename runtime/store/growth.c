#include "runtime/store/growth.h"

#include "compiler/bpf/instruction.h"
#include "runtime/kernel/clock.h"
#include "runtime/kernel/features.h"
#include "runtime/kernel/memory.h"
#include "runtime/kernel/priority.h"
#include "runtime/kernel/thread.h"
#include "runtime/lib/pool.h"
#include "runtime/store/run_state.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#define MEBIBYTE ((size_t)1 << 20)
/* The largest budget. Twice this, as the end probes may need, still fits in REF_SPACE. */
#define MOST_BUDGET (1792 * MEBIBYTE)
#define LARGEST_SEGMENT (64 * MEBIBYTE)
/* The most that handlers can take from the pool in the time needed to add a segment. */
#define FULL_RESERVE (16 * MEBIBYTE)
#define RESERVE_PER_CPU (MEBIBYTE / 2)

enum {
    SHARE_OF_FREE_MEMORY = 4, /* a quarter */
    PAUSE_NS = 20 * 1000,
    PRIVATE_SLACK = 64, /* routines may read a little past the end of a string */
};

struct segment {
    uint32_t number;
    int fd;
    _Atomic int error;
    pthread_t publisher;
};

static struct growth {
    bool is_open;
    int segments_fd, finder_fd;
    struct ring_buffer *bell;
    int bell_fd, stop_fd;
    pthread_t thread;
    bool has_thread;
    size_t full_reserve;

    pthread_mutex_t mutex;
    size_t given_budget;          /* by -D MAXMEMORY, or 0 */
    size_t budget, report_budget; /* 0 until they are first needed */
    struct free_memory free_memory;
    struct segment segments[POOL_MOST_SEGMENTS];
    size_t segment_count;
    word private_next, private_start; /* refs; what lies above the start is mapped */
    bool has_run_out;
    size_t bytes_at_end; /* that had been added by then */
    int error;           /* if that was for another reason than the budget */
} growth;

static size_t bytes_added(void) {
    return POOL->limit - POOL_FAR + (REF_SPACE - growth.private_start);
}

/* Even a limit that the user gave must fit the cgroup, or the kernel would kill a process in it. */
static void settle_budget(void) {
    growth.free_memory = find_free_memory();
    size_t share = MIN(growth.free_memory.bytes / SHARE_OF_FREE_MEMORY, MOST_BUDGET);
    size_t room = growth.free_memory.cgroup_room;
    growth.budget =
        growth.given_budget ? MIN(growth.given_budget, MAX(room / 4 * 3, MEBIBYTE)) : MAX(share, MEBIBYTE);
    growth.report_budget = MAX(growth.budget, MIN(2 * growth.budget, room / 8 * 7));
}

/* How much more may be added: up to the budget while the script runs, and as much again for its report. */
static size_t bytes_allowed(bool is_for_report) {
    if (!growth.budget)
        settle_budget();
    size_t most = is_for_report ? growth.report_budget : growth.budget;
    return most > bytes_added() ? most - bytes_added() : 0;
}

static void run_out(int error) {
    if (run_state() > STATE_RUNNING)
        return;
    growth.has_run_out = true;
    growth.bytes_at_end = bytes_added();
    growth.error = error;
    advance_run_state(STATE_EXITING);
}

static void *publish(void *data) {
    struct segment *segment = data;
    hold_cpu();
    segment->error = bpf_map_update_elem(growth.segments_fd, &segment->number, &segment->fd, BPF_ANY);
    return NULL;
}

/* A program that tells whether the segment with the given number is there. A look-up through bpf() would do,
 * but before Linux 6.8 that waits for an RCU grace period too. */
static int load_finder(void) {
    const struct wide_insn segments = insn_wide(BPF_REG_1, BPF_PSEUDO_MAP_FD, growth.segments_fd, 0);
    const int key = -(int)sizeof(uint32_t);
    const struct bpf_insn code[] = {
        insn_load(BPF_DW, BPF_REG_0, BPF_REG_1, 0),
        insn_store(BPF_W, BPF_REG_10, key, BPF_REG_0),
        segments.first,
        segments.second,
        insn_alu(BPF_MOV, BPF_REG_2, BPF_REG_10),
        insn_alu_immediate(BPF_ADD, BPF_REG_2, key),
        insn_call_helper(BPF_FUNC_map_lookup_elem),
        insn_branch_immediate(BPF_JEQ, BPF_REG_0, 0, 1),
        insn_alu_immediate(BPF_MOV, BPF_REG_0, 1),
        insn_exit(),
    };
    return bpf_prog_load(BPF_PROG_TYPE_RAW_TRACEPOINT, "tapster", "GPL", code, COUNT_OF(code), NULL);
}

/* Adds a segment to MAP_SEGMENTS. Programs see it at once, but the bpf() call then waits for an RCU grace
 * period, during which handlers could use up the segment. So another thread makes the call, and this one only
 * waits until a program finds the segment. */
static int make_visible(struct segment *segment) {
    if (growth.finder_fd < 0 && (growth.finder_fd = load_finder()) < 0)
        return growth.finder_fd;
    int error = -start_quiet_thread(&segment->publisher, publish, segment);
    if (error)
        return error;
    growth.segment_count++;
    const word number = segment->number;
    for (uint32_t is_there = false; !error && !is_there;) {
        sleep_ns(PAUSE_NS);
        error = segment->error ? segment->error : run_on_demand(growth.finder_fd, &number, 1, &is_there);
    }
    return error;
}

static int add_segment(size_t size) {
    struct pool *pool = POOL;
    if (growth.segment_count == POOL_MOST_SEGMENTS)
        return -ENOMEM;
    size_t first_page = (pool->limit - POOL_FAR) / POOL_PAGE_BYTES, pages = size / POOL_PAGE_BYTES;
    int fd = create_segment(pages);
    if (fd < 0)
        return fd;
    struct segment *segment = &growth.segments[growth.segment_count];
    *segment = (struct segment){.number = growth.segment_count, .fd = fd};
    void *mapped =
        mmap(heap_at(pool->limit), size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED_NOREPLACE, fd, 0);
    int error = mapped == MAP_FAILED ? -errno : make_visible(segment);
    if (growth.segment_count == segment->number)
        close(fd);
    if (error && mapped != MAP_FAILED)
        munmap(mapped, size);
    if (error)
        return error;
    pool->first_pages[segment->number] = first_page;
    for (size_t page = first_page; page < first_page + pages; page++)
        pool->segments[page] = segment->number;
    __atomic_store_n(&pool->limit, pool->limit + size, __ATOMIC_SEQ_CST);
    return 0;
}

static size_t bytes_left(void) {
    word next = __atomic_load_n(&POOL->next, __ATOMIC_SEQ_CST);
    return POOL->limit > next ? POOL->limit - next : 0;
}

/* Returns how much free memory to keep in the pool. A script that has taken little is unlikely to take much.
 * A sort needs a tenth of what its array takes. */
static size_t wanted_reserve(void) {
    size_t used = POOL->limit - bytes_left() - POOL->start;
    return MAX(MIN(8 * used, growth.full_reserve), used / 4);
}

/* Sorting and merging at the end need the memory that is set aside for the report. So the pool gets part of
 * that only once it has nearly run dry. */
static size_t most_to_add(size_t extra, size_t last_reserve) {
    size_t most = bytes_allowed(false);
    if (run_state() > STATE_RUNNING && bytes_left() < last_reserve / 4 + extra) {
        size_t spare = bytes_allowed(true);
        most = MAX(most, MIN(spare, roundup(MAX(extra, spare / 4), POOL_PAGE_BYTES)));
    }
    return most / POOL_PAGE_BYTES * POOL_PAGE_BYTES;
}

/* Adds segments until the reserve and `extra` bytes are free. Creating a segment takes time in proportion to
 * its size, so each is not much larger than what is still free. */
static void keep_reserve(size_t extra) {
    struct pool *pool = POOL;
    size_t last_reserve = (POOL_FAR - pool->start) / 2; /* for the hits that are under way as the run ends */
    for (size_t wanted; bytes_left() < (wanted = wanted_reserve() + extra);) {
        size_t size = MIN(wanted - bytes_left(), MAX(2 * bytes_left(), extra));
        size = MIN(roundup(MAX(size, MAX(MEBIBYTE, wanted / 4)), POOL_PAGE_BYTES), LARGEST_SEGMENT);
        size = MIN(size, most_to_add(extra, last_reserve));
        int error = size ? add_segment(size) : 0;
        if (size && !error)
            continue;
        if (bytes_left() <= last_reserve)
            run_out(error);
        pool->bell_position = pool->limit - last_reserve;
        return;
    }
    pool->bell_position = pool->limit - wanted_reserve() / 4 * 3;
}

void pool_grow_for(word size) {
    pthread_mutex_lock(&growth.mutex);
    if (growth.is_open && growth.segments_fd >= 0)
        keep_reserve(size);
    pthread_mutex_unlock(&growth.mutex);
}

static bool extend_private(size_t size) {
    if (size > bytes_allowed(false))
        run_out(0);
    if (size > bytes_allowed(true))
        return false;
    if (mmap(heap_at(growth.private_start - size), size, PROT_READ | PROT_WRITE,
             MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0) == MAP_FAILED) {
        run_out(-errno);
        return false;
    }
    growth.private_start -= size;
    return true;
}

word pool_take_private(word size) {
    size = roundup(size, sizeof(word));
    if (growth.private_start + size > growth.private_next) {
        pthread_mutex_lock(&growth.mutex);
        bool is_extended =
            extend_private(roundup(growth.private_start + size - growth.private_next, POOL_PAGE_BYTES));
        pthread_mutex_unlock(&growth.mutex);
        if (!is_extended)
            return 0;
    }
    return growth.private_next -= size;
}

word growth_private_start(void) {
    return growth.private_start;
}

static int ignore_record(void *context, void *record, size_t size) {
    (void)context, (void)record, (void)size;
    return 0;
}

/* The thread that adds segments; it sleeps unless the pool is running low. Every CPU may be busy firing
 * probes, so it asks for a real-time priority. Without one it still works, but may be late. */
static void *answer_bell(void *unused) {
    (void)unused;
    hold_cpu();
    /* Finding the budget reads files, for which there will be no time when the bell rings. */
    pthread_mutex_lock(&growth.mutex);
    bytes_allowed(false);
    pthread_mutex_unlock(&growth.mutex);
    struct pollfd watched[] = {{.fd = growth.stop_fd, .events = POLLIN},
                               {.fd = growth.bell_fd, .events = POLLIN}};
    while (poll(watched, COUNT_OF(watched), -1) < 0 || !watched[0].revents) {
        ring_buffer__consume(growth.bell);
        pool_grow_for(0);
    }
    return NULL;
}

int growth_open(const struct maps *maps, const struct program *program, const struct options *options) {
    growth = (struct growth){
        .is_open = true,
        .segments_fd = maps->fds[MAP_SEGMENTS],
        .bell_fd = maps->fds[MAP_BELL],
        .stop_fd = -1,
        .finder_fd = -1,
        .full_reserve = FULL_RESERVE + RESERVE_PER_CPU * CONTROL->home_count,
        .given_budget =
            options->given.MAXMEMORY ? MIN((size_t)options->limits.MAXMEMORY * 1024, MOST_BUDGET) : 0,
        .private_next = REF_SPACE - PRIVATE_SLACK,
        .private_start = REF_SPACE,
    };
    /* The session's thread may be preempted while it holds the mutex. */
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setprotocol(&attributes, PTHREAD_PRIO_INHERIT);
    pthread_mutex_init(&growth.mutex, &attributes);
    pthread_mutexattr_destroy(&attributes);
    if (growth.bell_fd < 0 || !POOL->chunk_bytes)
        return 0;
    /* Each CPU takes a chunk at its first hit, which is no sign of growth. */
    POOL->bell_position = POOL->start + MIN((CONTROL->home_count + 2) * POOL->chunk_bytes, bytes_left() / 2);
    if (program->pool_reserve > bytes_left() / 2)
        keep_reserve(program->pool_reserve);
    growth.bell = ring_buffer__new(growth.bell_fd, ignore_record, NULL, NULL);
    if (!growth.bell || (growth.stop_fd = eventfd(0, EFD_CLOEXEC)) < 0)
        return -errno;
    int error = start_quiet_thread(&growth.thread, answer_bell, NULL);
    growth.has_thread = !error;
    return -error;
}

void growth_report(struct diagnostics *diagnostics) {
    const struct location nowhere = {0};
    if (!growth.has_run_out)
        return;
    const struct free_memory *memory = &growth.free_memory;
    if (growth.error)
        report_error(diagnostics, nowhere,
                     "the run was stopped because its arrays could not grow beyond %.0f MiB: %s",
                     in_mebibytes(growth.bytes_at_end), kernel_error_text(growth.error));
    else
        report_error(diagnostics, nowhere,
                     "the run was stopped because its arrays reached the limit of %.0f MiB",
                     in_mebibytes(growth.budget));
    bool is_cut = growth.budget < growth.given_budget;
    if (!growth.error && !growth.given_budget && growth.budget < MOST_BUDGET)
        report_note(diagnostics, nowhere,
                    "that is a quarter of what was free %s; -D MAXMEMORY=KIB sets another limit",
                    memory->is_of_cgroup ? "in tapster's cgroup" : "on this host");
    if (memory->cgroup_limit != SIZE_MAX &&
        (growth.error || is_cut || (!growth.given_budget && memory->is_of_cgroup)))
        report_note(diagnostics, nowhere,
                    "tapster's cgroup has a limit of %.0f MiB, of which %.0f MiB were free%s",
                    in_mebibytes(memory->cgroup_limit), in_mebibytes(memory->cgroup_room),
                    is_cut ? ", so -D MAXMEMORY could not be granted" : "");
}

void growth_close(void) {
    if (!growth.is_open)
        return;
    if (growth.has_thread) {
        eventfd_write(growth.stop_fd, 1);
        pthread_join(growth.thread, NULL);
    }
    for (size_t i = 0; i < growth.segment_count; i++) {
        pthread_join(growth.segments[i].publisher, NULL);
        close(growth.segments[i].fd);
    }
    if (POOL->limit > POOL_FAR)
        munmap(heap_at(POOL_FAR), POOL->limit - POOL_FAR);
    if (growth.private_start < REF_SPACE)
        munmap(heap_at(growth.private_start), REF_SPACE - growth.private_start);
    if (growth.stop_fd >= 0)
        close(growth.stop_fd);
    if (growth.finder_fd >= 0)
        close(growth.finder_fd);
    ring_buffer__free(growth.bell);
    growth.is_open = false;
}
