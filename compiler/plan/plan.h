/* Decides where each global lives, which lock guards it, and which executor runs each handler. */
#pragma once

#include "compiler/abi/locks.h"
#include "compiler/plan/heap_builder.h"
#include "compiler/sema/model.h"

enum storage_class {
    STORAGE_PLAIN,   /* nothing changes it while another handler could be using it */
    STORAGE_GATED,   /* kernel handlers only read it, and a timer changes it behind the gate (abi/locks.h) */
    STORAGE_SHARED,  /* under its group's lock: the reference storage */
    STORAGE_SHARDED, /* an array with a table in each shard of its group */
    STORAGE_DELTAS,  /* see compiler/abi/accumulator.h */
    STORAGE_PER_HIT, /* in the handler's own registers or slot */
};

/* Globals that some kernel handler uses together. */
struct lock_group {
    unsigned number;
    variable_list globals;
    VECTOR(const struct handler *) handlers;
    bool is_sharded;
    bool is_by_thread;   /* a key is its shard's index; otherwise the index is a hash of it, */
    unsigned index_bits; /* of this many bits */
    word ref;            /* of the lock word, or of the struct shard_group */
    struct shard_group *shards;
};

/* A struct table_shape, and where the heap has it. */
struct shape {
    struct table_shape *layout;
    word ref;
};

struct storage {
    enum storage_class class;
    word ref; /* of the value, or of the struct table; 0 if the array is sharded */
    struct shape shape, delta_shape;
    unsigned value_size;
    bool is_constant;      /* nothing changes it at all */
    bool is_walked;        /* so the order of its elements shows */
    bool is_seen_by_bpf;   /* other than through deltas */
    bool is_merged_in_bpf; /* of deltas: by a timer behind the gate, which takes their keys as they are */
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

    /* LOCKS_SHARD only. */
    const struct node *early_key; /* gives the key where deltas or gated globals are used before it is */
    bool rereads_key;             /* from memory that others may change, so the first reading must stand */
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
    struct shape entry_values; /* once a handler keeps any */
    bool uses_pool;

    struct storage *storage;       /* by the global's index */
    struct handler_plan *handlers; /* by the handler's index */

    struct dictionary tables;       /* refs of constant data, by what it is made of */
    struct dictionary probed_calls; /* the names of the system calls that the script probes, once needed */

    size_t regex_bytes; /* of the tables so far */

    /* Lowering raises these to what any handler needs. */
    size_t slot_bytes, largest_item;
    size_t hit_bytes; /* of the pool */
    size_t largest_entry, largest_shard;

    /* The handlers whose hits can be deferred, and the size of what other handlers then run of them. */
    VECTOR(const struct ir_handler *) deferrable;
    size_t deferral_room;
    unsigned deferred_states, deferred_regions;
};

/* The fields up to online_cpus are the caller's. */
void make_plan(struct plan *plan);
/* For -p3. */
void print_storage(FILE *stream, const struct plan *plan);

/* Groups the shared globals, and shards those that can be. */
void assign_locks(struct plan *plan);
void count_slots(struct plan *plan);
void lay_out_globals(struct plan *plan);
/* The table for what @entry keeps, with room for values of that size. */
struct shape shape_for_entry_values(struct plan *plan, size_t value_size);
/* Adds the slots and the control block, once all handlers are lowered. */
void finish_heap(struct plan *plan);

void lay_out_stacks(struct plan *plan, struct control *control);
/* Changes the trees, once the storage is chosen. */
void check_late_names(struct plan *plan);

unsigned add_fault_location(struct plan *plan, struct location location);
/* Where a histogram's buckets start within its statistic. */
unsigned buckets_offset(const struct variable *global, unsigned histogram);
/* 0 for an array that grows. */
int64_t capacity_of(const struct plan *plan, const struct variable *array);
void check_room(const struct plan *plan, struct location location, const char *what);
const char *memory_message(const struct plan *plan, const struct variable *array);
const char *overflow_message(const struct plan *plan, const struct variable *array);
