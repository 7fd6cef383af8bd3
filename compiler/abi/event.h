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
    EVENT_THREAD_AT_END,   /* once for each thread, before the end probes */
    EVENT_TIMER,
    EVENT_INPUT_CHAR,
    EVENT_INPUT_LINE,
    EVENT_FILE_READ,
    EVENT_FILE_REPLY, /* follows each read of a procfs file */
    EVENT_FILE_WRITE,
    EVENT_PROMETHEUS,
    EVENT_SNAPSHOT, /* sends every global as ITEM_ELEMENTs */
    EVENT_RESET,    /* gives the globals their initial values, for --monitor */
    EVENT_TRACEPOINT,
    EVENT_TRACE_RECORD, /* a tracepoint through its perf event, which passes the record of tracefs */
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
    SITE_FROM_SYSCALL_NUMBER, /* one program holds all handlers, and looks the call up in a table */
};

struct event_traits {
    const char *name;
    enum site_source site_source;
    /* What __context(n) reads. Tapsets see this name as __site_string("context").
     *   "none"       nothing
     *   "arguments"  the n-th argument; at a return, the result follows the arguments
     *   "record"     the n-th word of a trace event's record
     *   "registers"  the n-th word of struct pt_regs
     *   "syscall"    word 0 is the address of the user's struct pt_regs, and word 1 is the call's number on
     *                entry or its result on exit */
    const char *context;
};

extern const struct event_traits event_traits[EVENT_KIND_COUNT];

/* Whether the event fires once for each existing thread. Its handler is interpreted, with that thread as the
 * current task. event.syscall says which call the thread must be in; EVERY_SYSCALL matches any thread. */
static inline bool visits_threads(enum event_kind kind) {
    return kind == EVENT_THREAD_AT_BEGIN || kind == EVENT_THREAD_AT_END;
}

enum {
    NO_SYSCALL = -1,
    EVERY_SYSCALL = -2,
    SYSCALL_NUMBERS = 1024,
    SYSCALL_KEYS = SYSCALL_KEY(SYSCALL_NUMBERS, 0),
    SYSCALL_WAS_NOTED = SYSCALL_KEYS, /* added to the key of an exec whose entry was seen */
    EXEC_NOTES = 1 << 16,             /* entries in the table that remembers each process's last exec call */
    MOST_STRING_REGISTERS = 4,
    STRING_REGISTER_IS_NARROW = 1, /* only the low 32 bits of the register count */
};

/* The kernel calls the programs of one tracepoint in the order of their attachment. */
enum attach_order {
    ATTACH_FIRST = -1,
    ATTACH_IN_TURN,
    ATTACH_LAST,
};

struct event {
    enum event_kind kind;
    unsigned context_words; /* the length of the context; __context(n) is 0 beyond it */
    unsigned opaque_words;  /* a bit for each word that the verifier may not let a program load directly */
    bool is_one_of_many;    /* as with function("vfs_*"): a failure to attach is only counted */
    union {
        int64_t sequence; /* begin, end, error: N in begin(N), which orders the probes */
        struct {
            uint64_t period_ns, jitter_ns;
            uint64_t schedule; /* of a task timer: the ref of its struct task_timer */
        } timer;
        struct {
            const char *path;
            unsigned mode; /* permission bits, for users other than the owner */
            int64_t max_size;
        } file;
        struct {
            const char *name;
            uint64_t id; /* of the perf event of an EVENT_TRACE_RECORD */
            enum attach_order order;
        } tracepoint;
        struct {
            int key; /* a SYSCALL_KEY, NO_SYSCALL or EVERY_SYSCALL */
            /* A byte for each argument that is a string: twice the index of its register in struct pt_regs,
             * plus STRING_REGISTER_IS_NARROW if that applies. */
            uint32_t string_registers;
            bool sees_earlier_calls; /* the return also fires for a call that began before the run */
        } syscall;
        struct {
            const char *name, *module; /* the module is NULL for the kernel itself */
            uint64_t address;          /* 0 if unknown */
            /* If this probe is on a jump or call into a part of a split function (f.part.0), the address of
             * that part; else 0. The part's probes would miscount without this one. */
            uint64_t hands_over_to;
            uint32_t btf_id;
            bool in_batch;       /* attached together with others, in one kprobe_multi link */
            bool is_on_graph;    /* a kprobe_multi return that the function graph tracer tracks */
            int64_t maxactive;   /* N of the script's .maxactive(N), or 0 */
            unsigned pool_calls; /* if not 0, how many calls at once a single kretprobe should track */
        } function;
        struct {
            uint32_t type;
            uint64_t config, period, frequency; /* a watchpoint's config is its address */
            unsigned watched_length, watched_access;
            bool only_counts; /* the event is only counted, and runs no handler */
            int counter;      /* if so, its number in MAP_COUNTERS, or -1 if nothing reads it */
        } perf;
        struct {
            const char *path;
            const uint64_t *offsets; /* in the file; several for a function with several returns */
            unsigned offset_count;
            uint64_t semaphore_offset;    /* of a USDT mark's semaphore, or 0 */
            int pid;                      /* the only process to probe, or 0 */
            bool replaces_return_address; /* a uretprobe: fires when the call returns */
        } uprobe;
    };
};

/* Gives the key by which a program looks up the site of a system call, or returns false for any other event.
 * A handler can have only one site with each key. A site with a negative key has a handler to itself. */
bool event_table_key(const struct event *event, int *key);
