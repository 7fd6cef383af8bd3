/* A compiled script: all that the runtime gets from the compiler. It lives in the compiler's arena. */
#pragma once

#include "compiler/abi/accumulator.h"
#include "compiler/abi/event.h"
#include "compiler/abi/heap.h"
#include "compiler/abi/histogram.h"
#include "compiler/abi/watched_probe.h"
#include "compiler/base/diagnostics.h"
#include "compiler/base/vector.h"

#include <linux/bpf.h>

/* What user space does to a value as it prints it, as in %{error}d. Each row is FILTER(id, name, the letter
 * of its conversion). */
#define FORMAT_FILTERS(FILTER)              \
    FILTER(TIME, time, 'd')                 \
    FILTER(ERROR, error, 'd')               \
    FILTER(SIGNAL, signal, 'd')             \
    FILTER(USER, user, 'd')                 \
    FILTER(CGROUP, cgroup, 'd')             \
    FILTER(FILE, file, 's')                 \
    FILTER(COMMAND, command, 's')           \
    FILTER(BYTES, bytes, 's')               \
    FILTER(KERNEL_STACK, kernel_stack, 's') \
    FILTER(USER_STACK, user_stack, 's')

enum format_filter {
    FILTER_NONE,
#define FILTER_ID(id, name, letter) FILTER_##id,
    FORMAT_FILTERS(FILTER_ID)
#undef FILTER_ID
};

/* Literal text, then a conversion (format.h) unless that is 0. */
struct format_piece {
    const char *text;
    size_t text_length;
    word conversion;
    const char *name; /* of a field of a row, as in %(name)d; or NULL */
    enum format_filter filter;
    const char *filter_option; /* what follows the colon in %{time:%T}d, or "" */
    bool escapes_json;
    bool width_from_argument, precision_from_argument;
    bool is_report; /* part of tapster's report of unread globals: control characters are escaped */
};

typedef VECTOR(struct format_piece) format_pieces;

/* With --format=json, a printf with named fields gets a last piece that sends the time. */
static inline bool is_row_format(const format_pieces *pieces) {
    return pieces->count && pieces->items[pieces->count - 1].name;
}

/* What @metric says of a global. */
struct metric {
    const char *global, *name, *help;
    string_list labels; /* one for each key */
};

typedef VECTOR(const struct metric *) metric_list;

/* A function within a linked program, as BPF_PROG_LOAD needs it described. */
struct bytecode_function {
    const char *name;
    unsigned start, arity;
    bool is_global; /* verified once, on its own; all its parameters are scalars */
};

/* A linked BPF program. It names maps by enum map_index (BPF_PSEUDO_MAP_IDX and _IDX_VALUE). */
struct bytecode {
    enum event_kind kind;
    struct location location; /* of a probe that it serves */
    VECTOR(struct bpf_insn) instructions;
    VECTOR(struct bytecode_function) functions; /* the first is the entry */
    /* For system calls, the same program for the perf event of the tracepoint. May be NULL. */
    const struct bytecode *for_record;
    bool may_sleep;
    unsigned maps;  /* a bit for each enum map_index that it names */
    int site_patch; /* the instruction to patch with the site's number, or -1 if one load serves all sites */
};

/* A global that turns a hook off for the rest of the run, so that the hook can then be detached. */
struct off_switch {
    word ref; /* of the global, or 0 if there is no such switch */
    bool is_off_when_set;
};

/* A hook is a site with its compiled handler. Hooks on the same event must run in the order that they are
 * listed. */
struct hook {
    struct event event;
    unsigned site;
    const char *point;        /* as pp() gives it */
    struct location location; /* of the probe point in the script */
    bool may_fail;            /* from a wildcard or an optional point: count a failure to attach, and go on */
    bool is_optional;         /* the point is marked with ? or !, so all of its sites may fail */
    bool reads_totals;        /* the session must collect the deltas before it runs the handler */
    /* If set, the run goes on when the kernel refuses the program, with this warning unless it is empty. */
    const char *if_refused;
    struct off_switch off_switch;

    /* One of these two is set. The session runs the bytecode of a SITE_FROM_SESSION event with
     * BPF_PROG_TEST_RUN, as a raw tracepoint; the program returns non-zero if it could not get a slot or its
     * lock. All system calls share one hook for entry and one for exit. */
    const struct bytecode *bytecode;
    const struct ir_handler *interpreted;
};

/* Where to find the counts of a handler's hits, for the report at the end. */
struct counted_handler {
    word tally; /* ref of a struct tally */
    struct location location;
    bool is_auxiliary; /* it only saves values for a return probe */
    bool has_switch;   /* it obeys tally.is_off */
};

struct program {
    VECTOR(struct hook) hooks;

    const char *image; /* the start of the heap; the rest is zeroes */
    size_t image_size;
    size_t heap_size; /* a power of two, without HEAP_SLACK */
    word interpreter_slot;
    bool prints_in_kernel;      /* if not, the ring carries only errors, and the notes of stack_notes.h */
    bool needs_kernel;          /* if not, the heap is plain memory and the run needs no privileges */
    unsigned maps;              /* a bit for each enum map_index that any bytecode names */
    size_t pool_reserve;        /* what a single hit with a loop may take from the pool */
    VECTOR(word) thread_groups; /* refs of each struct shard_group that has a shard for each thread */

    /* Runs a ROUTINE_KERNEL_ONLY routine for the interpreter, as a raw tracepoint. Its context is the
     * routine's id, its five arguments, and the ref at which to store what it returns. May be NULL. */
    const struct bytecode *routine_caller;
    /* Faults in the pages of a system call's string arguments. It runs on sys_enter before the handlers, on
     * kernels that let it sleep there. May be NULL. */
    const struct bytecode *string_pager;

    VECTOR(struct counted_handler) counted_handlers;
    VECTOR(struct watched_probe *) watched_probes;
    bool needs_target;         /* the script filters by the target, and never asks whether there is one */
    bool compares_with_target; /* it filters by target(), which leaves out the target's descendants */

    word target_set;       /* the ref of the pid set of tapsets/target_set.stp, or 0 */
    unsigned stack_needs;  /* enum stack_need */
    struct target *target; /* the system compiled for; it knows where programs and libraries are */

    VECTOR(const struct accumulator *) accumulators;
    size_t delta_half_size;

    VECTOR(format_pieces) formats;
    VECTOR(struct histogram) histograms;
    metric_list metrics;
    VECTOR(struct location) fault_locations;
};
