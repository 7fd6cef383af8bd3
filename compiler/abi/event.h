/* The events that run handlers, and what the runtime needs in order to attach to one. */
#pragma once

#include "compiler/arch/syscall_keys.h"

#include <stdbool.h>
#include <stdint.h>

enum event_kind {
    EVENT_NEVER,
    EVENT_BEGIN,
    EVENT_END,
    EVENT_ERROR,
    EVENT_THREAD_AT_BEGIN, /* once for each thread, after the begin probes */
    EVENT_THREAD_AT_END,   /* likewise, before the end probes */
    EVENT_TIMER,
    EVENT_INPUT_CHAR,
    EVENT_INPUT_LINE,
    EVENT_FILE_READ,
    EVENT_FILE_REPLY, /* follows each read */
    EVENT_FILE_WRITE,
    EVENT_PROMETHEUS,
    EVENT_SNAPSHOT, /* sends every global as ITEM_ELEMENTs */
    EVENT_TRACEPOINT,
    EVENT_SYSCALL_ENTER,
    EVENT_SYSCALL_EXIT,
    EVENT_FENTRY,
    EVENT_FEXIT,
    EVENT_KPROBE,
    EVENT_KRETPROBE,
    EVENT_PERF,
    EVENT_TASK_TIMER, /* see task_timer.h */
    EVENT_UPROBE,
    EVENT_URETPROBE,
    EVENT_KIND_COUNT,
};

/* How a program that serves several sites learns which one fired. */
enum site_source {
    SITE_FROM_SESSION,        /* the session runs the handler, and passes the site as context word 0 */
    SITE_FROM_PATCH,          /* the program is loaded once for each site, with the site patched in */
    SITE_FROM_COOKIE,         /* bpf_get_attach_cookie */
    SITE_FROM_SYSCALL_NUMBER, /* one program holds all handlers, and a table for each */
};

struct event_traits {
    const char *name;
    enum site_source site_source;
    /* What __context(n) reads, and what tapsets see as __site_string("context"):
     * "none"; "arguments", the n-th argument, with the result behind them on return;
     * "registers", the n-th word of struct pt_regs; "syscall", the address of the user's struct pt_regs,
     * then the call's number on entry or its result on exit. */
    const char *context;
};

extern const struct event_traits event_traits[EVENT_KIND_COUNT];

/* The handler of such an event is interpreted, with the visited thread as its current task. event.syscall
 * says which call the thread must be within; with EVERY_SYSCALL it need not be within any. */
static inline bool visits_threads(enum event_kind kind) {
    return kind == EVENT_THREAD_AT_BEGIN || kind == EVENT_THREAD_AT_END;
}

enum {
    NO_SYSCALL = -1,
    EVERY_SYSCALL = -2,
    SYSCALL_NUMBERS = 1024,
    SYSCALL_KEYS = SYSCALL_KEY(SYSCALL_NUMBERS, 0),
    SYSCALL_WAS_NOTED = SYSCALL_KEYS, /* added to the key of an exec whose entry was seen */
    EXEC_NOTES = 1 << 16,
    MOST_STRING_REGISTERS = 4,
    STRING_REGISTER_IS_NARROW = 1, /* only 32 bits of it count */
};

struct event {
    enum event_kind kind;
    unsigned context_words; /* __context(n) is 0 from here on */
    unsigned opaque_words;  /* a bit for each that the verifier may not let a program load directly */
    bool is_one_of_many;    /* from a wildcard in a string: a failure to attach is only counted */
    union {
        int64_t sequence; /* begin, end, error */
        struct {
            uint64_t period_ns, jitter_ns;
            uint64_t schedule; /* of a task timer: the ref of its struct task_timer */
        } timer;
        struct {
            const char *path;
            unsigned mode; /* what others than the owner may do */
            int64_t max_size;
        } file;
        struct {
            const char *name;
        } tracepoint;
        struct {
            int key; /* a SYSCALL_KEY, NO_SYSCALL or EVERY_SYSCALL */
            /* A byte for each argument that is a string: twice its word of struct pt_regs, plus
             * STRING_REGISTER_IS_NARROW. */
            uint32_t string_registers;
            bool sees_earlier_calls; /* its return fires for a call that began before the run too */
        } syscall;
        struct {
            const char *name, *module; /* the module is NULL for the kernel itself */
            uint64_t address;          /* 0 if unknown */
            uint64_t hands_over_to; /* the address of a part whose probes are wrong without this one; or 0 */
            uint32_t btf_id;
            bool in_batch;       /* attached along with others, by kprobe_multi */
            bool is_on_graph;    /* a batch's return that the function graph tracer keeps, in each thread */
            int64_t maxactive;   /* calls under way that the script wants room for, or 0 */
            unsigned pool_calls; /* if not 0, a single kretprobe should get room for that many */
        } function;
        struct {
            uint32_t type;
            uint64_t config, period, frequency; /* a watchpoint's config is its address */
            unsigned watched_length, watched_access;
            bool only_counts; /* it runs no handler */
            int counter;      /* then its number in MAP_COUNTERS, or -1 if nothing reads it */
        } perf;
        struct {
            const char *path;
            const uint64_t *offsets; /* in the file; several where a function has several ways out */
            unsigned offset_count;
            uint64_t semaphore_offset;    /* of a count that the program tests, or 0 */
            int pid;                      /* the only process to probe, or 0 */
            bool replaces_return_address; /* fires at the return of the call, and not at the offset */
        } uprobe;
    };
};

/* For events whose sites are found in a table: the site's key there. A handler can have only one site with
 * each key, and one with a negative key shares its handler with no other. Returns false for other events. */
bool event_table_key(const struct event *event, int *key);
