/* What the files of lowering share among themselves.
 *
 * A string's value is the ref of its text, wherever that lies. Buffers for new text are handed out like a
 * stack and taken back after each statement. Lowering follows constants, and never enters a dead branch. */
#pragma once

#include "compiler/ir/ir.h"
#include "compiler/plan/plan.h"

#define SLOT_FIELD(field) ((struct operand){.kind = OPERAND_SLOT, .value = offsetof(struct slot, field)})
#define CONTROL_FIELD(field) constant(HEAP_CONTROL + offsetof(struct control, field))

struct buffer {
    size_t offset;
    unsigned capacity;
    bool is_in_frame; /* of a recursive function */
};

/* Where a local or a per-hit global is. */
struct local {
    unsigned number;      /* the register with its value */
    struct buffer buffer; /* of a string, for text of its own */
    struct operand known; /* its value from now on, if that cannot change */
};

struct exit_edge {
    struct block *block; /* still open */
    struct operand value;
};

/* One lowering of a function's body, inlined or not. */
struct activation {
    const struct function *function;
    struct local *locals;
    struct operand sink; /* if it has one, the result is appended there */
    bool gives_merged_key;
    VECTOR(struct exit_edge) returns;
    struct block *on_break, *on_continue;
    unsigned branch_depth; /* 0 where a statement runs at most once, and before all that follows it */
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
    struct location called_from; /* the user's call that led to the library code at hand */
    size_t buffers_top, buffers_peak;
    unsigned inline_lookups;
    const struct node *merged_element; /* see lower_keys */
    struct watched_probe *watched;     /* or NULL */
    bool has_left_prologues;
    unsigned recorded_acts;

    struct dictionary per_hit; /* struct local by the global's index */
    struct buffer stable_buffers[ROUTINE_COUNT], stack_buffer;
    unsigned actions_left; /* a register */
    struct local *handler_locals;
    unsigned locked_key, has_unread_key; /* registers, if the handler's first reading of its key must stand */
    size_t hit_bytes;                    /* that its insertions take from the pool */
    unsigned faults, fault_address;      /* registers of a handler that may restart, or 0 */
    struct operand taken_entry_values;   /* which a restart puts back, */
    struct operand entry_keys[ENTRY_KEY_COUNT], entry_thread; /* under these */

    struct subroutines *subroutines; /* see subroutines.c */
    bool in_frame;                   /* the subroutine at hand is recursive */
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
/* Goes to `target` if the comparison holds, and else on. */
void jump_if(struct lowering *lowering, enum operation comparison, struct operand a, struct operand b,
             struct block *target);
/* Falls into the block, and goes on there. Returns false if nothing leads to it. */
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
/* Ends the block. `format` takes `detail`, as struct fault says. */
void raise_fault(struct lowering *lowering, struct location location, const char *format,
                 struct operand detail);
void raise_if(struct lowering *lowering, enum operation comparison, struct operand a, struct operand b,
              struct location location, const char *format, struct operand detail);
void raise_text(struct lowering *lowering, struct location location, struct operand text);
void charge_action(struct lowering *lowering, struct location location);

/* paging.c. These do nothing outside uprobes. */
void open_paging(struct lowering *lowering);
void allow_restart(struct lowering *lowering);
/* The handler does what it cannot take back, so it may not restart any more. */
void note_action(struct lowering *lowering);
/* After a fault at a user address. Lowering goes on where the fault stands. */
void restart_for_page(struct lowering *lowering, struct operand address);
/* If the first statement may change a global, tries what the others will read, and returns true. */
bool try_later_reads(struct lowering *lowering, struct node **statements, size_t count);
void add_restart(struct lowering *lowering);
/* Whether the passes have left a way to it. */
bool has_restart(const struct ir_handler *ir);

/* hit_stages.c */
void start_watching(struct lowering *lowering);
/* The probe has fired once a hit reaches the first of the script's own statements, or the handler's end. */
void watch_statement(struct lowering *lowering, const struct node *statement);
void leave_prologues(struct lowering *lowering);
/* The handler is about to change a global or the run's state; this includes note_action. */
void note_change(struct lowering *lowering);
void note_output(struct lowering *lowering);

/* task_timers.c. It does nothing for other events. */
void await_tick(struct lowering *lowering);

/* expressions.c */
struct operand lower_value(struct lowering *lowering, const struct node *node);
void lower_condition(struct lowering *lowering, const struct node *node, struct block *yes, struct block *no);
/* A value that later assignments cannot change. */
struct operand preserve(struct lowering *lowering, const struct node *node, struct operand value);
/* In order. With `then_changes`, globals may change between the last one and their use. */
struct operand *lower_values(struct lowering *lowering, struct node *const *nodes, size_t count,
                             bool then_changes);
struct operand lower_arithmetic(struct lowering *lowering, const struct node *node, struct operand a,
                                struct operand b);
void check_divisor(struct lowering *lowering, const struct node *node, struct operand divisor);
struct operand divide(struct lowering *lowering, enum operation operation, struct operand a,
                      struct operand b);
/* Goes on in one block with the value that each edge brings. */
struct operand join_edges(struct lowering *lowering, const struct exit_edge *edges, size_t count);
struct exit_edge leave_with(struct lowering *lowering, struct operand value);

/* strings.c */
unsigned bound_of(const struct node *node);
/* Whether it makes new text, which is best appended straight to where it is wanted. */
bool makes_text(const struct node *node);
/* Whether its text stays the same for the rest of the hit. */
bool is_lasting_text(const struct node *node);
/* Cuts it to MAXSTRINGLEN, as any other text is. */
struct operand lower_literal(struct lowering *lowering, const char *text);
struct operand fill_buffer(struct lowering *lowering, struct buffer buffer, const struct node *node);
struct operand lower_new_text(struct lowering *lowering, const struct node *node);
void append_text(struct lowering *lowering, const struct node *node, struct operand sink);
struct operand copy_text(struct lowering *lowering, struct buffer buffer, struct operand text);
/* Gives a long that compares to 0 as the strings do to each other. */
struct operand compare_text(struct lowering *lowering, enum operation comparison, struct operand a,
                            struct operand b);
/* The ref of the constant data that `key` describes. If there is none yet and no `bytes`, it has no kind. */
struct operand shared_constant(struct lowering *lowering, const char *key, const void *bytes, size_t size);
struct operand lower_match(struct lowering *lowering, const struct node *node);

/* variables.c */
struct local new_local(struct lowering *lowering, const struct variable *variable);
/* The zeroed or earlier record of that size for an index. */
void *record_for(const struct lowering *lowering, struct dictionary *records, unsigned index, size_t size);
/* NULL for a global that lives in the heap. */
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
/* One table of an array. */
struct table_at {
    const struct variable *array;
    struct shape shape;
    struct operand ref;
};

/* Gives the ref of the element's value, which may be far; or 0. */
struct operand search_table(struct lowering *lowering, enum search search, struct table_at table,
                            const struct operand *keys);
/* The edge has the value's ref, and is absent if this is not worth trying. Lowering goes on with a miss.
 * Unless `if_absent` is NULL, an empty tree leaves by that edge, with 0. */
struct exit_edge try_root(struct lowering *lowering, struct table_at table, const struct operand *keys,
                          struct exit_edge *if_absent);
/* Its upper bits are the well mixed ones. */
struct operand hash_of_long(struct lowering *lowering, struct operand key);

/* Whether the handler is one that runs often, and has room for more code in line. It counts one use. */
bool may_inline_lookup(struct lowering *lowering);

/* lone_elements.c. Lowering goes on where these do not apply. */
/* The edge has the ref of the new element's value. */
struct exit_edge try_adding_first(struct lowering *lowering, struct table_at table, struct operand key);
void try_removing_last(struct lowering *lowering, struct table_at table, struct operand value,
                       struct block *done);

/* locks.c */
/* A timer takes its lock here, before it does anything, since the session runs a skipped one again. */
void open_locking(struct lowering *lowering);
/* Comes before each use of a global that is not plain, except the elements of a sharded array. */
void take_lock(struct lowering *lowering);
/* Gives the shard of that key, which it may change to the one that the lock was taken for. A handler that has
 * all globals to itself gets 0 if the shard is absent and it does not insert, or if memory has run out. */
struct operand reach_shard(struct lowering *lowering, const struct variable *array, struct operand *key,
                           enum search search);
void release_lock(struct lowering *lowering);

/* globals.c */
/* A value that is being changed. */
struct change {
    struct operand ref;
    struct operand far_ref; /* if `ref` may be a copy: the original's ref, or 0 */
    unsigned size;
};

const struct storage *storage_of(const struct lowering *lowering, const struct variable *global);
/* Takes the lock if the global needs it. Returns its ref. */
struct operand reach_global(struct lowering *lowering, const struct variable *global);
/* The table that has the element with those keys. Its ref is a register with 0 where reach_shard gives 0. */
struct table_at reach_table(struct lowering *lowering, const struct variable *array, struct operand *keys,
                            enum search search);
/* The ref of the element's value, which may be far; or 0. */
struct operand find_element(struct lowering *lowering, struct table_at table, const struct operand *keys);
/* The ref of a global's or an element's value, or of a copy; 0 if the element is absent. */
struct operand find_value(struct lowering *lowering, const struct node *lvalue);
/* The entry, or a copy of it if it is far. */
struct operand readable_entry(struct lowering *lowering, struct shape shape, struct operand entry);
struct operand key_of_entry(struct lowering *lowering, struct table_at table, struct operand entry,
                            unsigned key);
/* Evaluates the keys of an element that is to be changed. */
struct operand *lower_keys(struct lowering *lowering, const struct node *lvalue, bool then_changes);
bool is_merged_key(const struct lowering *lowering, const struct node *node);
/* Both add the element if need be. end_change must follow. */
struct change begin_change(struct lowering *lowering, const struct node *lvalue, struct operand *keys);
struct change begin_table_change(struct lowering *lowering, struct table_at table, const struct operand *keys,
                                 struct location location);
void end_change(struct lowering *lowering, struct change change);
void clear_table(struct lowering *lowering, struct table_at table, struct location location);

/* merging.c */
/* For a timer that has closed the gate and swapped the halves: folds the old ones into the totals it uses. */
void merge_deltas(struct lowering *lowering);

/* entry_values.c */
void take_entry_values(struct lowering *lowering);
void save_entry_values(struct lowering *lowering);
void put_back_entry_values(struct lowering *lowering);

/* statistics.c */
void add_to_statistic(struct lowering *lowering, const struct variable *global, struct operand ref,
                      struct operand value);
/* For a histogram, gives the ref of its buckets. */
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

/* functions.c; with a sink, the function must be inlined, and its text is appended. */
struct operand lower_call(struct lowering *lowering, const struct node *call, struct operand sink);
/* The expression of a function that is just `return expression`, else NULL. */
const struct node *sole_result(const struct function *function);
/* The caller sets the activation's function, and says what becomes of the result. */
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
