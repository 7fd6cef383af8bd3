/* The model, which is the elaborated script: handlers with their sites, and the functions and globals that
 * they reach.
 *
 * In its trees, every name has a meaning and every expression has a type. All access to C variables has
 * become arithmetic and reads of memory. Only these kinds of expression remain: numbers, strings, names,
 * NODE_INDEX of an array or a histogram, operators, NODE_IN, calls and embedded C. */
#pragma once

#include "compiler/abi/program.h"
#include "compiler/abi/routine.h"
#include "compiler/abi/table.h"
#include "compiler/probes/expand.h"
#include "compiler/text/blob.h"

struct variable {
    const char *name;
    struct location location;
    unsigned index; /* among its function's locals, or among the globals */
    enum value_type type;
    struct location typed_at;
    VECTOR(struct function *) waiting;    /* functions to infer again once its type is known */
    unsigned bound;                       /* of a string: its greatest length */
    unsigned assignments;                 /* how often the text assigns or deletes it */
    const struct variable *assigned_twin; /* of the same name, in another handler of the same probe */
    bool may_be_late, is_inspected;       /* of a string: see compiler/plan/late_names.c */

    /* The C pointer type that -> and [] use on this variable. It is NULL once values of two different C types
     * have been assigned. `followed_at` is where the script last applied -> or [] to it. */
    const struct ctype *ctype;
    bool has_mixed_ctypes;
    struct location followed_at;

    /* Globals only. */
    const struct global_declaration *declaration;
    struct node *initial;
    bool is_per_hit;
    size_t use_position; /* its index in the struct effects that effects.c last filled, if it is there */
    bool has_shape;      /* key_count is known */
    unsigned key_count;
    struct variable *keys; /* MAX_KEYS of them, for their types and bounds */
    VECTOR(struct histogram) histograms;
    VECTOR(struct asked_percentile {
        int64_t share; /* see compiler/abi/sketch.h */
        bool is_sorted_by;
    }) percentiles;
    const struct metric *metric; /* from @metric, or NULL */
    struct location metric_at;
    bool needs_sum, needs_extremes, needs_variance;
};

typedef VECTOR(struct variable *) variable_list;

enum access {
    ACCESS_READ = 1 << 0,
    ACCESS_WRITE = 1 << 1,
    ACCESS_ACCUMULATE = 1 << 2, /* ++, += or <<<, with its value unused */
    ACCESS_DELETE = 1 << 3,
    ACCESS_SORT = 1 << 4,
    ACCESS_IN_TRY = 1 << 5, /* a change whose failure the script may catch */
    ACCESS_WALK = 1 << 6,   /* by foreach, which reveals the order of the elements */
    /* An ACCESS_WRITE comes with both of these, unless it assigns a constant. */
    ACCESS_MAY_SET = 1 << 7,   /* it may store a value other than 0 */
    ACCESS_MAY_CLEAR = 1 << 8, /* it may store 0 */
    ACCESS_CHANGE = ACCESS_WRITE | ACCESS_ACCUMULATE | ACCESS_DELETE,
};

struct global_use {
    struct variable *global;
    unsigned access;
};

enum trait {
    TRAIT_CHANGES_GLOBALS = 1 << 0,
    TRAIT_READS_GROUPS = 1 << 1, /* reads the groups of the last regular expression match */
    TRAIT_NEEDS_USER_SPACE = 1 << 2,
    TRAIT_MAY_REFUSE = 1 << 3,      /* calls __refuse, so it is inlined to let dead branches drop out */
    TRAIT_READS_TASK = 1 << 4,      /* reads the current task or CPU, if only for its namespace or root */
    TRAIT_ASKS_ABOUT_TASK = 1 << 5, /* gives the script a result that depends on the current task */
};

/* What a function may do when it runs, including the functions that it calls. */
struct effects {
    VECTOR(struct global_use) globals;
    unsigned traits;
};

/* A bound function, or the body of a handler. One declaration gives several of these if it depends on its
 * caller's probe, or on the C types of its arguments. */
struct function {
    const char *name;
    struct location location;
    struct location used_at; /* the first location in the user's script that led to it, or zeroed */
    unsigned index;
    variable_list locals; /* the parameters come first */
    size_t parameter_count;
    bool gives_thread_id;
    struct variable result;
    struct node *body;
    const struct site *site;   /* of a handler's body: the handler's first site */
    string_list offered_names; /* variables that its probe's aliases and provider define, for hints */

    struct effects effects;
    VECTOR(struct function *) callees; /* one for each call */
    bool is_queued;                    /* for another round of type inference */
    bool is_recursive;
    unsigned call_depth; /* the longest chain of calls from it, without recursion */
    size_t weight;       /* its size in nodes, including its callees */
};

struct handler {
    unsigned index;
    const struct probe *probe; /* NULL if the handler only helps another handler */
    struct function *function;
    expansion_list sites;
    bool reads_counters;
    /* In a confined run, all handlers are confined but those that keep the built-in tapsets' own state. See
     * compiler/probes/confinement.h. */
    bool is_confined, tests_current_task;
    bool has_judge; /* it must take the note of every hit, so nothing switches it off */
    /* The global of a probe condition of the form `if (flag)` or `if (!flag)`, or NULL. */
    const struct variable *flag;
    bool is_flag_negated;

    /* For @entry, a return handler has a second handler at the entries of the same functions. The return
     * handler's `entry` and the entry handler's `exit` point to each other. The entry handler passes on the
     * per-hit globals in `entry_values`. */
    struct handler *entry, *exit;
    variable_list entry_values;
    struct node *frame_key;
    /* The handler runs only the guard of its sites, to count another handler's missed returns or to leave
     * notes for it. */
    bool is_assistant;
    /* It records handovers (compiler/probes/function_copy.h) or a judge's verdicts (confinement.h), which are
     * kept in the table of @entry values. */
    bool notes_handovers;
};

enum builtin {
    BUILTIN_NONE, /* a script function */
    BUILTIN_ROUTINE,
    BUILTIN_PRINT,
    BUILTIN_SPRINT,
    BUILTIN_LENGTH,
    BUILTIN_RAISE,
    BUILTIN_LEAVE,
    BUILTIN_OR_ELSE,
    BUILTIN_BOUNDED,
    BUILTIN_KNOWN_TEXT, /* gives its argument, or ends the hit if that holds a late name */
    BUILTIN_UNSIGNED_LESS,
    BUILTIN_UNSIGNED_DIVIDE,
    BUILTIN_UNSIGNED_REMAINDER,
    BUILTIN_CONTEXT,
    BUILTIN_CONTEXT_ADDRESS,
    BUILTIN_SITE_STRING,
    BUILTIN_SITE_NUMBER,
    BUILTIN_SITE_BITS,
    BUILTIN_FUNCTION_ADDRESS,
    BUILTIN_KERNEL_STACK,
    BUILTIN_SETTING,
    BUILTIN_ASKS_ABOUT_TASK,
    BUILTIN_PID_SET_HAS,
    BUILTIN_PID_SET,
    BUILTIN_REFUSE,
    /* The first argument of these is a statistic. */
    BUILTIN_COUNT,
    BUILTIN_SUM,
    BUILTIN_WRAPPED_SUM, /* this and the next read struct statistic as it is, for reports and exports */
    BUILTIN_CARRIES,
    BUILTIN_MIN,
    BUILTIN_MAX,
    BUILTIN_AVG,
    BUILTIN_VARIANCE,
    BUILTIN_PERCENTILE,
    BUILTIN_SKETCH_PAGES, /* the ref of the first page in the list of its sketch, for exports */
    BUILTIN_HISTOGRAM,
};

/* The conversion in the format that print, println and printd get. It becomes %d, %s or a histogram, by the
 * type of the value. */
enum {
    CONVERSION_BY_TYPE = '?'
};

struct meaning {
    struct variable *variable; /* of a NODE_NAME */
    const struct ctype *ctype; /* if the value is a pointer of a known C type */
    const char *advice;        /* of a NODE_EMBEDDED: what to write instead */

    /* The next fields are for a NODE_CALL. In a NODE_FOREACH over statistics, `builtin` is the extractor to
     * sort by. */
    enum builtin builtin;
    const char *signature; /* of a builtin, as routine.h writes them; a * takes any type */
    struct function *function;
    enum routine_id routine;
    unsigned histogram;    /* an index into the statistic's `histograms` */
    unsigned percentile;   /* an index into its `percentiles` */
    format_pieces format;  /* of the print families */
    unsigned first_value;  /* 1 if the first argument is a format or a delimiter, else 0 */
    unsigned longest_name; /* in a routine's list of names (compiler/text/names.h) */
    struct blob table;     /* the compiled form of such a list */
    unsigned bound;        /* of a string expression: its greatest length */
};

struct model {
    VECTOR(struct handler *) handlers;   /* in the order in which they run at one event */
    VECTOR(struct function *) functions; /* including the bodies of handlers */
    variable_list globals;
    metric_list metrics;
};

/* The variable that a NODE_NAME or an array's NODE_INDEX stands for; NULL for any other node. */
struct variable *variable_of(const struct node *node);
enum builtin builtin_of(const struct node *node);
bool is_histogram(const struct node *node);
/* Whether evaluating the node may change a variable. */
bool has_side_effects(const struct node *node);
bool mentions_variable(const struct node *node, const struct variable *variable);
unsigned access_to(const struct effects *effects, const struct variable *global);
bool prints_unread_globals(const struct handler *handler);
const struct event *handler_event(const struct handler *handler);
/* Looks up an attribute of a site: one that its provider has set, or one that every site has, such as
 * "point". Returns a zeroed attribute if there is none. */
struct attribute expansion_attribute(const struct expansion *expansion, const char *key);
/* Computes an operator's result as a handler would. The divisor must not be 0. */
int64_t evaluate_operator(enum operator_kind op, int64_t left, int64_t right);

/* Prints the model, for -p2. */
void print_model(FILE *stream, struct arena *arena, const struct model *model);

/* Returns the arguments of a call of the print families that follow its format or delimiter. The result is
 * NULL if the call has no arguments at all. */
static inline struct node **printed_values(const struct node *call) {
    return call->meaning->first_value ? call->list.items + call->meaning->first_value : call->list.items;
}
