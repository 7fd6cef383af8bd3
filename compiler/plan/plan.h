/* The plan decides how each global is stored, which lock guards it, and whether each handler runs as BPF or
 * in the interpreter. */
#pragma once

#include "compiler/abi/locks.h"
#include "compiler/abi/sketch.h"
#include "compiler/plan/heap_builder.h"
#include "compiler/sema/model.h"

enum storage_class {
    STORAGE_PLAIN,   /* nothing changes it while another handler could be using it */
    STORAGE_GATED,   /* kernel handlers only read it; a timer closes the gate to change it (abi/locks.h) */
    STORAGE_SHARED,  /* one copy, under its group's lock; the reference that -u uses */
    STORAGE_SHARDED, /* an array with a table in each shard of its group */
    STORAGE_DELTAS,  /* see compiler/abi/accumulator.h */
    STORAGE_PER_HIT, /* in the handler's own registers or slot */
};

/* Globals that share one lock or one set of shards, because some kernel handler uses them together. */
struct lock_group {
    unsigned number;
    variable_list globals;
    VECTOR(const struct handler *) handlers;
    bool is_sharded;
    bool is_by_thread;   /* the key is a thread id, and is itself the shard's index */
    unsigned index_bits; /* the width of that index, which is otherwise a hash of the key */
    word ref;            /* of the lock word, or of the struct shard_group */
    struct shard_group *shards;
};

/* A struct table_shape, and its ref in the heap. */
struct shape {
    struct table_shape *layout;
    word ref;
};

struct storage {
    enum storage_class class;
    word ref; /* of the value, or of the struct table; 0 if the array is sharded */
    struct shape shape, delta_shape;
    unsigned value_size;
    unsigned cleared_size; /* how many bytes at the start of the value are zeroed to empty it */
    word sketch;           /* the layout of its sketch (compiler/abi/sketch.h), or 0 if it has none */
    bool is_constant;      /* nothing changes it at all */
    bool stays_zero, stays_nonzero; /* once it is so, until the end probes */
    bool is_walked;                 /* a foreach reveals the order of its elements */
    bool is_seen_by_bpf;            /* BPF code uses it, other than by adding deltas */
    /* A timer that closes the gate merges its deltas, as BPF. That merge takes the keys as they are, so they
     * cannot hold packed stacks or late names. */
    bool is_merged_in_bpf;
    struct accumulator *accumulator;
    struct lock_group *group;
    unsigned lock_column; /* the key that chooses the shard */
};

enum locking {
    LOCKS_NOTHING,
    PASSES_GATE,
    LOCKS_GROUP,
    LOCKS_SHARD,
    CLOSES_GATE,
};

struct handler_plan {
    bool runs_as_bpf;
    bool is_kernel_event;
    bool reads_totals; /* the session must collect the deltas first */
    enum locking locking;
    const struct lock_group *group;

    /* The next two fields are for LOCKS_SHARD only. `early_key` is an expression for the shard's key, or
     * NULL. The handler needs one if it uses deltas or gated globals before its first sharded array, because
     * it must hold the lock by then. */
    const struct node *early_key;
    /* The key is read more than once from memory that others may change, so the handler keeps to the value
     * that it read first. */
    bool rereads_key;

    /* The BTF ids of the kernel functions that turn preemption off and on, if the handler must call them
     * while it has a slot. Otherwise both are 0. */
    uint32_t preemption_off, preemption_on;
};

struct plan {
    struct arena *arena;
    struct diagnostics *diagnostics;
    const struct options *options;
    const struct model *model;
    struct program *program;
    struct heap_builder heap;
    unsigned possible_cpus, online_cpus;

    unsigned home_count, slot_count;
    word cpu_slots; /* ref of a struct cpu_slots for each possible CPU */
    VECTOR(struct lock_group *) groups;
    struct shape entry_values; /* of the table of @entry values, once a handler needs it */
    bool uses_pool;
    bool has_sought_orc;
    word orc_tables; /* ref of a struct orc_tables, or 0 */

    struct storage *storage;       /* by the global's index */
    struct handler_plan *handlers; /* by the handler's index */

    struct dictionary tables;       /* refs of constant data, by a text that describes the data */
    struct dictionary probed_calls; /* the names of the system calls that the script probes, once needed */

    size_t regex_bytes; /* the size of the regular expressions' tables so far */

    /* Lowering raises these sizes to the most that any handler needs. */
    size_t slot_bytes, largest_item;
    size_t hit_bytes; /* that one hit may take from the pool */
    size_t largest_entry, largest_shard;

    /* The handlers whose hits can be deferred to the owner of a lock (compiler/ir/deferral.c), how many more
     * IR instructions may be copied for that, and how many states and regions the copies take so far. */
    VECTOR(const struct ir_handler *) deferrable;
    size_t deferral_room;
    unsigned deferred_states, deferred_regions;
};

/* The caller fills in the fields from `arena` to `online_cpus`, apart from `heap`. */
void make_plan(struct plan *plan);
/* Prints the storage of each global, for -p3. */
void print_storage(FILE *stream, const struct plan *plan);

/* Groups the shared globals, and splits each group into shards if it can. */
void assign_locks(struct plan *plan);
/* Keeps a uprobe's handler that takes a lock from being preempted, where the kernel allows that. */
void plan_preemption(struct plan *plan, const struct handler *handler);
void count_slots(struct plan *plan);
void lay_out_globals(struct plan *plan);
/* Returns the shape of the table of @entry values, enlarged if need be to hold values of this size. */
struct shape shape_for_entry_values(struct plan *plan, size_t value_size);
/* Adds the slots and the control block, once all handlers are lowered. */
void finish_heap(struct plan *plan);

/* Whether handlers can use the routines of runtime/lib/orc.c. The first call adds what those need. */
bool can_walk_by_orc(struct plan *plan);
void lay_out_stacks(struct plan *plan, struct control *control);
/* Adds the checks that late_names.c describes to the trees. make_plan() must have run. */
void check_late_names(struct plan *plan);

unsigned add_fault_location(struct plan *plan, struct location location);
/* Returns the offset of a histogram's buckets within its statistic. */
unsigned buckets_offset(const struct variable *global, unsigned histogram);
/* Returns the offset of the word in which a percentile is kept while a foreach sorts by it. */
unsigned sort_key_offset(const struct variable *global, unsigned percentile);
/* Returns the most elements that the array may have, or 0 if it grows without a fixed limit. */
int64_t capacity_of(const struct plan *plan, const struct variable *array);
void check_room(const struct plan *plan, struct location location, const char *what);
const char *memory_message(const struct plan *plan, const struct variable *array);
const char *overflow_message(const struct plan *plan, const struct variable *array);
