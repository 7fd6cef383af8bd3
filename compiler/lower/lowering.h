/* Declarations that the files of lowering share.
 *
 * The value of a string is the ref of its text, wherever that text lies. Buffers for new text are allocated
 * like a stack, and are freed after each statement. Lowering propagates constants, and never enters a dead
 * branch.
 *
 * Code is appended to the current block. Where a comment says that a function "gives" a value, the function
 * returns an operand that has this value at run time. */
#pragma once

#include "compiler/ir/ir.h"
#include "compiler/plan/plan.h"

#define SLOT_FIELD(field) ((struct operand){.kind = OPERAND_SLOT, .value = offsetof(struct slot, field)})
#define CONTROL_FIELD(field) constant(HEAP_CONTROL + offsetof(struct control, field))

struct buffer {
    size_t offset;
    unsigned capacity;
    bool is_in_frame; /* in the stack frame of a recursive function */
};

/* The storage of a local, or of a per-hit global. */
struct local {
    unsigned number;      /* the register with its value */
    struct buffer buffer; /* for a string whose text must be copied or built */
    struct operand known; /* its value from now on, if that cannot change */
};

struct exit_edge {
    struct block *block; /* not yet ended; NULL if the edge is never taken */
    struct operand value;
};

/* One lowering of a function's body, inlined or not. */
struct activation {
    const struct function *function;
    struct local *locals;
    struct operand sink; /* if set, the string result is appended to it */
    bool gives_merged_key;
    VECTOR(struct exit_edge) returns;
    struct block *on_break, *on_continue;
    unsigned branch_depth; /* 0 where a statement runs at most once, and before all later ones */
    unsigned try_depth;
};

struct catcher {
    struct block *block;
    bool ignores_fault;
};

struct lowering {
    struct plan *plan;
    struct arena *arena;
    const struct handler *source;
    const struct handler_plan *own_plan;
    struct ir_handler *ir;

    struct block *block; /* being filled; NULL where control cannot reach */
    struct activation *activation;
    struct catcher catcher;
    struct block *finish, *skip, *uncaught, *restart;
    struct location called_from; /* the user's call that led to the current library code */
    size_t buffers_top, buffers_peak;
    unsigned inline_lookups;
    struct dictionary
        common_attributes; /* operands that depend on all sites, which are slow to work out again */
    const struct node *merged_element; /* see lower_keys */
    struct watched_probe *watched;     /* or NULL */
    bool has_left_prologues;
    unsigned recorded_acts;

    struct dictionary per_hit; /* struct local by the global's index */
    struct buffer stable_buffers[ROUTINE_COUNT], stack_buffer;
    unsigned actions_left; /* a register */
    struct local *handler_locals;
    unsigned locked_key, has_unread_key; /* registers, if handler_plan.rereads_key is set */
    size_t hit_bytes;                    /* that the handler's insertions take from the pool */
    unsigned faults, fault_address;      /* registers of a handler that may restart, or 0 */
    struct operand taken_entry_values;   /* the @entry values that a restart must put back */
    struct operand entry_keys[ENTRY_KEY_COUNT], entry_thread; /* the keys and thread for that */

    struct subroutines *subroutines; /* see subroutines.c */
    bool in_frame;                   /* the current subroutine is recursive */
    unsigned frame, depth;           /* registers, for recursion */
};

/* emit.c */
unsigned new_register(struct lowering *lowering);
struct block *new_block(struct lowering *lowering);
void emit(struct lowering *lowering, struct instruction instruction);
/* Gives the instruction a new register as its result. */
struct operand emit_value(struct lowering *lowering, struct instruction instruction);
void move(struct lowering *lowering, unsigned to, struct operand value);
struct operand copy(struct lowering *lowering, struct operand value);
struct operand compute(struct lowering *lowering, enum operation operation, struct operand a,
                       struct operand b);
struct operand add(struct lowering *lowering, struct operand a, int64_t b);
struct operand load(struct lowering *lowering, struct operand base, size_t offset);
struct operand load_u32(struct lowering *lowering, struct operand base, size_t offset);
void store(struct lowering *lowering, struct operand base, size_t offset, struct operand value);
void store_u32(struct lowering *lowering, struct operand base, size_t offset, struct operand value);
struct operand word_at(struct lowering *lowering, struct operand base, struct operand index);
void increase(struct lowering *lowering, struct operand base, size_t offset, struct operand amount);
#define ROUTINE_CALL(name, ...) \
    ((struct instruction){.opcode = IR_ROUTINE, .immediate = ROUTINE_##name, .operands = {__VA_ARGS__}})
#define ASK(lowering, ...) emit_value(lowering, ROUTINE_CALL(__VA_ARGS__))
#define RUN(lowering, ...) emit(lowering, ROUTINE_CALL(__VA_ARGS__))

void end_block(struct lowering *lowering, struct instruction last, struct block *first, struct block *second);
void jump(struct lowering *lowering, struct block *target);
void branch(struct lowering *lowering, enum operation comparison, struct operand a, struct operand b,
            struct block *yes, struct block *no);
/* Jumps to `target` if the comparison holds. Lowering continues on the other path. */
void jump_if(struct lowering *lowering, enum operation comparison, struct operand a, struct operand b,
             struct block *target);
/* Ends the current block with a jump to `block`, which becomes the current one. Returns false if nothing
 * leads to it. */
bool continue_at(struct lowering *lowering, struct block *block);

struct buffer new_buffer(struct lowering *lowering, size_t size);
struct buffer new_string_buffer(struct lowering *lowering, unsigned capacity);
struct operand buffer_ref(struct lowering *lowering, struct buffer buffer);
struct operand sink_at(struct lowering *lowering, struct operand ref, unsigned capacity);
struct operand literal(struct lowering *lowering, const char *text);
unsigned string_limit(const struct lowering *lowering);

/* faults.c */
struct location reported_location(const struct lowering *lowering, struct location location);
_Noreturn void refuse(struct lowering *lowering, struct location location, const char *why);
/* Raises a run-time error, which ends the current block. `detail` is the value for `format`, as struct fault
 * describes. */
void raise_fault(struct lowering *lowering, struct location location, const char *format,
                 struct operand detail);
void raise_if(struct lowering *lowering, enum operation comparison, struct operand a, struct operand b,
              struct location location, const char *format, struct operand detail);
void raise_text(struct lowering *lowering, struct location location, struct operand text);
void charge_action(struct lowering *lowering, struct location location);

/* paging.c. These functions do nothing unless the handler is for a uprobe. */
void open_paging(struct lowering *lowering);
void allow_restart(struct lowering *lowering);
/* Notes that the handler does something that cannot be undone, after which it may not restart. */
void note_action(struct lowering *lowering);
/* Follows a fault at a user address, and restarts the handler if that is still allowed. Lowering continues on
 * the path where it is not. */
void restart_for_page(struct lowering *lowering, struct operand address);
/* If the first statement may change a global, this touches the user memory that the later statements will
 * read, and returns true. */
bool try_later_reads(struct lowering *lowering, struct node **statements, size_t count);
void add_restart(struct lowering *lowering);
/* Whether the handler can still restart after the IR passes. */
bool has_restart(const struct ir_handler *ir);

/* hit_stages.c */
void start_watching(struct lowering *lowering);
/* A probe counts as fired once a hit reaches the first of the script's own statements, or the handler's
 * end. */
void watch_statement(struct lowering *lowering, const struct node *statement);
void leave_prologues(struct lowering *lowering);
/* Notes that the handler is about to change a global or the run's state. It also calls note_action(). */
void note_change(struct lowering *lowering);
void note_output(struct lowering *lowering);

/* task_timers.c. await_tick() does nothing unless the handler is for a task timer. */
void await_tick(struct lowering *lowering);

/* expressions.c */
struct operand lower_value(struct lowering *lowering, const struct node *node);
void lower_condition(struct lowering *lowering, const struct node *node, struct block *yes, struct block *no);
/* Gives `value`, or a copy of it if a later assignment could change it. */
struct operand preserve(struct lowering *lowering, const struct node *node, struct operand value);
/* Evaluates the nodes from left to right. `then_changes` says that globals may change after the last node and
 * before the values are used, so the values must be preserved. */
struct operand *lower_values(struct lowering *lowering, struct node *const *nodes, size_t count,
                             bool then_changes);
struct operand lower_arithmetic(struct lowering *lowering, const struct node *node, struct operand a,
                                struct operand b);
void check_divisor(struct lowering *lowering, const struct node *node, struct operand divisor);
struct operand divide(struct lowering *lowering, enum operation operation, struct operand a,
                      struct operand b);
/* Joins the edges in one block, and gives the value of whichever edge was taken. */
struct operand join_edges(struct lowering *lowering, const struct exit_edge *edges, size_t count);
struct exit_edge leave_with(struct lowering *lowering, struct operand value);

/* strings.c */
unsigned bound_of(const struct node *node);
/* Whether the expression builds new text, which is best appended straight to its destination. */
bool makes_text(const struct node *node);
/* Whether the expression's text stays the same for the rest of the hit. */
bool is_lasting_text(const struct node *node);
/* Gives a constant string, which is cut to MAXSTRINGLEN like any other text. */
struct operand lower_literal(struct lowering *lowering, const char *text);
struct operand fill_buffer(struct lowering *lowering, struct buffer buffer, const struct node *node);
struct operand lower_new_text(struct lowering *lowering, const struct node *node);
void append_text(struct lowering *lowering, const struct node *node, struct operand sink);
/* Whether the node is a call whose function can append its result itself. */
bool returns_into_sink(struct lowering *lowering, const struct node *node);
struct operand copy_text(struct lowering *lowering, struct buffer buffer, struct operand text);
/* Gives a long that compares with 0 as `a` compares with `b`. For EQUAL and NOT_EQUAL, its sign means
 * nothing. */
struct operand compare_text(struct lowering *lowering, enum operation comparison, struct operand a,
                            struct operand b);
/* Gives the ref of the constant data that `key` describes, and adds `bytes` to the heap if the key is new. If
 * the key is new and `bytes` is NULL, it returns an OPERAND_NONE. */
struct operand shared_constant(struct lowering *lowering, const char *key, const void *bytes, size_t size);
struct operand lower_match(struct lowering *lowering, const struct node *node);

/* variables.c */
struct local new_local(struct lowering *lowering, const struct variable *variable);
/* Returns the record for `index` in the dictionary. The first call creates it, as `size` zeroed bytes. */
void *record_for(const struct lowering *lowering, struct dictionary *records, unsigned index, size_t size);
/* Returns NULL for a global that is stored in the heap. */
struct local *local_of(struct lowering *lowering, const struct variable *variable);
struct operand initial_value(struct lowering *lowering, const struct variable *variable);
struct operand read_variable(struct lowering *lowering, const struct node *node);
void assign_variable(struct lowering *lowering, const struct variable *variable, struct operand value);
struct operand lower_assignment(struct lowering *lowering, const struct node *node);

/* lookups.c */
enum search {
    FIND,
    INSERT
};
/* One hash table of an array, which may have further tables in shards or deltas. */
struct table_at {
    const struct variable *array;
    struct shape shape;
    struct operand ref;
};

/* Calls a routine to find or insert an element. Gives the ref of its value, or 0. The ref may be "far": in a
 * segment of the pool, where generated BPF cannot reach it (compiler/abi/pool.h). */
struct operand search_table(struct lowering *lowering, enum search search, struct table_at table,
                            const struct operand *keys);
/* Emits an inline test of whether the element is the root of its tree. The returned edge is taken if so, with
 * the ref of the value, and lowering continues on the path of a miss. If `if_absent` is not NULL, an empty
 * tree leaves by that edge, with 0. If the test is not worth its code, the returned edge has no block. */
struct exit_edge try_root(struct lowering *lowering, struct table_at table, const struct operand *keys,
                          struct exit_edge *if_absent);
/* Gives the hash of a long. Its upper bits are the best mixed ones. */
struct operand hash_of_long(struct lowering *lowering, struct operand key);

/* Whether this is a kernel handler that has room for another inline lookup. Each call counts as one
 * lookup. */
bool may_inline_lookup(struct lowering *lowering);

/* lone_elements.c. Both functions emit a fast path, and lowering continues on the path where it does not
 * apply. */
/* The returned edge has the ref of the new element's value. */
struct exit_edge try_adding_first(struct lowering *lowering, struct table_at table, struct operand key);
void try_removing_last(struct lowering *lowering, struct table_at table, struct operand value,
                       struct block *done);

/* locks.c */
/* Starts a handler's locking. A timer closes the gate here, before it does anything else, because the session
 * runs a skipped timer again. */
void open_locking(struct lowering *lowering);
/* Takes the handler's lock unless it is held already. Call it before each use of a global that is not
 * STORAGE_PLAIN, except for the elements of a sharded array. */
void take_lock(struct lowering *lowering);
/* Gives the ref of the shard for `*key`, which a kernel handler locks. It may replace `*key` with the value
 * that the lock was taken for. A handler that has all globals to itself, such as a timer, can get 0: if
 * memory has run out, or if the shard does not exist and `search` is FIND. */
struct operand reach_shard(struct lowering *lowering, const struct variable *array, struct operand *key,
                           enum search search);
void release_lock(struct lowering *lowering);

/* globals.c */
/* A value that is being changed, between begin_change() and end_change(). */
struct change {
    struct operand ref;
    struct operand far_ref; /* holds the original's ref if `ref` is a copy, else 0 */
    unsigned size;
};

const struct storage *storage_of(const struct lowering *lowering, const struct variable *global);
/* Takes the lock if the global needs one, and gives the global's ref. */
struct operand reach_global(struct lowering *lowering, const struct variable *global);
/* Returns the table that holds the element with these keys. The table's ref is 0 whenever reach_shard() gives
 * 0. */
struct table_at reach_table(struct lowering *lowering, const struct variable *array, struct operand *keys,
                            enum search search);
/* Gives the ref of the element's value, which may be far, or 0 if the element is absent. */
struct operand find_element(struct lowering *lowering, struct table_at table, const struct operand *keys);
/* Gives a ref at which the value of a global or an element can be read, or 0 if the element is absent. A far
 * value is copied first. */
struct operand find_value(struct lowering *lowering, const struct node *lvalue);
/* Gives the ref of the entry, or of a copy if the entry is far. */
struct operand readable_entry(struct lowering *lowering, struct shape shape, struct operand entry);
struct operand key_of_entry(struct lowering *lowering, struct table_at table, struct operand entry,
                            unsigned key);
/* Returns NULL unless the handler's changes of this variable go to deltas. */
const struct accumulator *deltas_for(const struct lowering *lowering, const struct node *lvalue);
/* Evaluates the keys of an element that is to be changed. */
struct operand *lower_keys(struct lowering *lowering, const struct node *lvalue, bool then_changes);
bool is_merged_key(const struct lowering *lowering, const struct node *node);
/* These two find a value for changing, and add the element if it is absent. end_change() must follow. */
struct change begin_change(struct lowering *lowering, const struct node *lvalue, struct operand *keys);
struct change begin_table_change(struct lowering *lowering, struct table_at table, const struct operand *keys,
                                 struct location location);
void end_change(struct lowering *lowering, struct change change);
void clear_table(struct lowering *lowering, struct table_at table, struct location location);

/* merging.c */
/* For a timer that has closed the gate and swapped the halves of the deltas. Merges the old halves into the
 * totals of the globals that the timer uses. */
void merge_deltas(struct lowering *lowering);

/* entry_values.c */
void take_entry_values(struct lowering *lowering);
void save_entry_values(struct lowering *lowering);
void put_back_entry_values(struct lowering *lowering);

/* statistics.c */
void add_to_statistic(struct lowering *lowering, const struct node *lvalue, struct operand ref,
                      struct operand value);
/* `percentile` is an index into the global's `percentiles`. */
struct operand percentile_of(struct lowering *lowering, const struct variable *global, struct operand ref,
                             unsigned percentile);
/* Lowers an extractor such as @count or @sum. For a histogram, it gives the ref of the buckets. */
struct operand lower_extractor(struct lowering *lowering, const struct node *call);
const struct histogram *histogram_of(const struct node *call);
struct operand lower_bucket(struct lowering *lowering, const struct node *element);

/* walks.c */
void lower_foreach(struct lowering *lowering, const struct node *loop);
void lower_delete(struct lowering *lowering, const struct node *lvalue);
struct operand lower_membership(struct lowering *lowering, const struct node *node);

/* statements.c */
void lower_statement(struct lowering *lowering, const struct node *node);
void lower_return(struct lowering *lowering, const struct node *result);
void lower_loop_body(struct lowering *lowering, const struct node *body, struct block *on_break,
                     struct block *on_continue);

/* builtins.c; a routine that gives a string appends it to `sink`. */
struct operand lower_builtin(struct lowering *lowering, const struct node *call);
struct operand lower_routine(struct lowering *lowering, const struct node *call, struct operand sink);

/* printing.c */
void lower_print(struct lowering *lowering, const struct node *call);
void append_formatted(struct lowering *lowering, const struct node *call, struct operand sink);

/* functions.c. If lower_call() is given a sink, the function must be one that is inlined, and its result is
 * appended to the sink. */
struct operand lower_call(struct lowering *lowering, const struct node *call, struct operand sink);
/* The expression of a function that is just `return expression`, else NULL. */
const struct node *sole_result(const struct function *function);
/* Lowers a function's body. The caller sets the activation's `function`, and its `sink` if the result is to
 * be appended. */
struct operand lower_body(struct lowering *lowering, struct activation activation,
                          const struct operand *arguments);

/* subroutines.c */
void open_subroutines(struct lowering *lowering);
bool is_inlined(const struct lowering *lowering, const struct function *function);
struct operand call_subroutine(struct lowering *lowering, const struct node *call,
                               const struct operand *arguments);
void lower_subroutines(struct lowering *lowering);
int64_t nesting_limit(const struct lowering *lowering);
void note_register(struct lowering *lowering);
