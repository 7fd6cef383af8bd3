/* The elaborated script: handlers with their sites, and the functions and globals that they reach.
 *
 * In its trees every name has a meaning and every expression a type. All access to C variables has become
 * arithmetic and reads of memory, and only these kinds of expression remain: numbers, strings, names,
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
    VECTOR(struct function *) waiting;    /* those that use it, while its type is unknown */
    unsigned bound;                       /* of a string: its greatest length */
    unsigned assignments;                 /* places in the text that change it */
    const struct variable *assigned_twin; /* its namesake in another handler of the same probe */
    bool may_be_late, is_inspected;       /* of a string: see compiler/plan/late_names.c */

    /* What -> means on it. It has none once two different types were assigned. */
    const struct ctype *ctype;
    bool has_mixed_ctypes;
    struct location followed_at;

    /* Globals only. */
    const struct global_declaration *declaration;
    struct node *initial;
    bool is_per_hit;
    size_t use_position; /* in the effects that were surveyed last, if it is among them */
    bool has_shape;      /* key_count is known */
    unsigned key_count;
    struct variable *keys; /* MAX_KEYS of them, for their types and bounds */
    VECTOR(struct histogram) histograms;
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
    ACCESS_WALK = 1 << 6,   /* by foreach, which shows the order of the elements */
    ACCESS_CHANGE = ACCESS_WRITE | ACCESS_ACCUMULATE | ACCESS_DELETE,
};

struct global_use {
    struct variable *global;
    unsigned access;
};

enum trait {
    TRAIT_CHANGES_GLOBALS = 1 << 0,
    TRAIT_READS_GROUPS = 1 << 1, /* of the last regular expression */
    TRAIT_NEEDS_USER_SPACE = 1 << 2,
    TRAIT_MAY_REFUSE = 1 << 3, /* calls __refuse, so it must be inlined for its branches to fold */
    TRAIT_READS_TASK = 1 << 4, /* the current task or CPU, if only to find a namespace or a root directory */
    TRAIT_ASKS_ABOUT_TASK = 1 << 5, /* what it gives the script depends on which task that is */
};

/* What running a function may do, with all that it calls. */
struct effects {
    VECTOR(struct global_use) globals;
    unsigned traits;
};

/* An instance of a declared function, or a handler's body. */
struct function {
    const char *name;
    struct location location;
    struct location used_at; /* the first place in the user's script that led to it, or nowhere */
    unsigned index;
    variable_list locals; /* the parameters come first */
    size_t parameter_count;
    bool gives_thread_id;
    struct variable result;
    struct node *body;
    const struct site *site;   /* of a handler's body: its first */
    string_list offered_names; /* that its probe's aliases and provider define, for near matches */

    struct effects effects;
    VECTOR(struct function *) callees; /* one for each call */
    bool is_queued;                    /* for another round of type inference */
    bool is_recursive;
    unsigned call_depth; /* the longest chain of calls from it, without recursion */
    size_t weight;       /* nodes, with those of its callees */
};

struct handler {
    unsigned index;
    const struct probe *probe; /* NULL if the handler only serves another */
    struct function *function;
    expansion_list sites;
    bool reads_counters;

    /* A return handler and the handler at its sites' entries point to each other. The per-hit globals in
     * `entry_values` are handed from the one to the other. */
    struct handler *entry, *exit;
    variable_list entry_values;
    struct node *frame_key;
    bool is_assistant; /* it is only a guard, which counts another handler's misses or notes handovers for it
                        */
    bool notes_handovers; /* in the table of entry values */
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
    BUILTIN_KNOWN_TEXT, /* its argument, unless that holds a late name */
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
    BUILTIN_PID_SET_HAS,
    BUILTIN_PID_SET,
    BUILTIN_REFUSE,
    /* The first argument of these is a statistic. */
    BUILTIN_COUNT,
    BUILTIN_SUM,
    BUILTIN_WRAPPED_SUM, /* these two are the fields of struct statistic, for reports and exports */
    BUILTIN_CARRIES,
    BUILTIN_MIN,
    BUILTIN_MAX,
    BUILTIN_AVG,
    BUILTIN_VARIANCE,
    BUILTIN_HISTOGRAM,
};

/* In the format of print and its kin: %d, %s or a histogram, whichever the value is. */
enum {
    CONVERSION_BY_TYPE = '?'
};

struct meaning {
    struct variable *variable; /* of a NODE_NAME */
    const struct ctype *ctype; /* of a value that points to something known */

    /* Of a NODE_CALL. A NODE_FOREACH over statistics has the builtin that it sorts by. */
    enum builtin builtin;
    const char *signature; /* of a builtin, as routine.h writes them; a * takes any type */
    struct function *function;
    enum routine_id routine;
    unsigned histogram;    /* index among the statistic's */
    format_pieces format;  /* of the print families */
    unsigned first_value;  /* 1 if their first argument is a format or a delimiter */
    unsigned longest_name; /* in a routine's names argument */
    struct blob table;     /* of a names argument */
    unsigned bound;        /* of a string expression */
};

struct model {
    VECTOR(struct handler *) handlers;   /* in the order in which they run at one event */
    VECTOR(struct function *) functions; /* handlers' bodies too */
    variable_list globals;
};

/* The variable that a NODE_NAME or an array's NODE_INDEX stands for; NULL for any other node. */
struct variable *variable_of(const struct node *node);
enum builtin builtin_of(const struct node *node);
bool is_histogram(const struct node *node);
/* Whether evaluating it may change a variable. */
bool has_side_effects(const struct node *node);
bool mentions_variable(const struct node *node, const struct variable *variable);
unsigned access_to(const struct effects *effects, const struct variable *global);
bool prints_unread_globals(const struct handler *handler);
const struct event *handler_event(const struct handler *handler);
/* A provider's attribute, or one of those that every site has. Absent ones are zeroed. */
struct attribute expansion_attribute(const struct expansion *expansion, const char *key);
/* Gives the value as a handler would, except that the divisor must not be 0. */
int64_t evaluate_operator(enum operator_kind op, int64_t left, int64_t right);

/* For -p2. */
void print_model(FILE *stream, struct arena *arena, const struct model *model);

/* The arguments of a call of the print family that follow its format or delimiter. NULL if it has none at
 * all. */
static inline struct node **printed_values(const struct node *call) {
    return call->meaning->first_value ? call->list.items + call->meaning->first_value : call->list.items;
}
