/* Decides where each global lives, which lock guards it, and which executor runs each handler. */
#pragma once

#include "compiler/plan/heap_builder.h"
#include "compiler/sema/model.h"

enum storage_class {
    STORAGE_PLAIN,   /* nothing changes it while another handler could be using it */
    STORAGE_SHARED,  /* under a lock: the reference storage */
    STORAGE_DELTAS,  /* see compiler/abi/accumulator.h */
    STORAGE_PER_HIT, /* in the handler's own registers or slot */
};

struct storage {
    enum storage_class class;
    word ref; /* of the value, or of the struct table */
    struct table table;
    unsigned value_size;
    bool is_constant; /* nothing changes it at all */
    struct accumulator *accumulator;
};

struct handler_plan {
    bool runs_as_bpf;
    bool is_kernel_event;
    word lock;         /* the one lock that covers all its shared globals, or 0 */
    bool reads_totals; /* the session must collect the deltas first */
};

struct plan {
    struct arena *arena;
    struct diagnostics *diagnostics;
    const struct options *options;
    const struct model *model;
    struct program *program;
    struct heap_builder heap;
    unsigned cpu_count;

    struct storage *storage;       /* by the global's index */
    struct handler_plan *handlers; /* by the handler's index */

    struct dictionary tables; /* refs of constant data, by what it is made of */

    size_t regex_bytes; /* of the tables so far */

    /* Lowering raises these to what any handler needs. */
    size_t slot_bytes, largest_item;
};

/* The fields up to cpu_count are the caller's. */
void make_plan(struct plan *plan);
void lay_out_globals(struct plan *plan);
/* Adds the slots and the control block, once all handlers are lowered. */
void finish_heap(struct plan *plan);

void lay_out_stacks(struct plan *plan, struct control *control);
/* Changes the trees, once the storage is chosen. */
void check_late_names(struct plan *plan);

unsigned add_place(struct plan *plan, struct location location);
/* Where a histogram's buckets start within its statistic. */
unsigned buckets_offset(const struct variable *global, unsigned histogram);
const char *overflow_message(const struct plan *plan, const struct variable *array);
