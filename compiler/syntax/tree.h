/* The syntax tree. Expressions and statements are one struct, so that cloning and walking are generic.
 *
 * The parser knows no function or @operator by name: printf is a NODE_CALL and @cast a NODE_AT. The comment
 * on each kind of node shows its syntax in terms of the fields of struct node. */
#pragma once

#include "compiler/base/diagnostics.h"
#include "compiler/base/vector.h"

enum value_type {
    TYPE_UNKNOWN,
    TYPE_LONG,
    TYPE_STRING,
    TYPE_STATISTIC,
    TYPE_NONE, /* of a call that gives no value */
};

enum operator_kind {
    OP_NONE, /* plain assignment */
    OP_ADD,
    OP_SUBTRACT,
    OP_MULTIPLY,
    OP_DIVIDE,
    OP_REMAINDER,
    OP_SHIFT_LEFT,
    OP_SHIFT_RIGHT,
    OP_SHIFT_RIGHT_UNSIGNED,
    OP_BIT_AND,
    OP_BIT_OR,
    OP_BIT_XOR,
    OP_CONCATENATE,
    OP_EQUAL,
    OP_NOT_EQUAL,
    OP_LESS,
    OP_LESS_EQUAL,
    OP_GREATER,
    OP_GREATER_EQUAL,
    OP_MATCH,
    OP_NOT_MATCH,
    OP_AND,
    OP_OR,
    OP_NEGATE,
    OP_PLUS,
    OP_NOT,
    OP_COMPLEMENT,
    OP_ACCUMULATE, /* <<< */
};

enum node_kind {
    NODE_NUMBER,          /* number; a minus sign before a literal is folded in */
    NODE_STRING,          /* text, with escapes decoded and adjacent literals joined */
    NODE_NAME,            /* text: a variable */
    NODE_TARGET_VARIABLE, /* text, without its first $: "file", "return", "$parms" */
    NODE_MEMBER,          /* left->text */
    NODE_INDEX,           /* left[list]: of an array, a histogram or a C array */
    NODE_ADDRESS,         /* &left */
    NODE_PRETTY,          /* left$ (number 1) or left$$ (number 2) */
    NODE_WILDCARD,        /* a * among keys */
    NODE_UNARY,           /* op left */
    NODE_BINARY,          /* left op right */
    NODE_ASSIGN,          /* left op= right; ++x is x += 1 */
    NODE_POSTFIX,         /* left++ (OP_ADD) or left-- (OP_SUBTRACT) */
    NODE_CONDITIONAL,     /* condition ? then : otherwise */
    NODE_IN,              /* [list] in left */
    NODE_CALL,            /* text(list) */
    NODE_AT,              /* @text(list), or @text alone: any @name that is no macro */
    NODE_EMBEDDED,        /* %{ text %} */

    NODE_BLOCK,      /* { list }; a lone semicolon is an empty one */
    NODE_EXPRESSION, /* left, as a statement */
    NODE_IF,         /* if (condition) then else otherwise */
    NODE_FOR,        /* for (start; condition; step) body, or a while loop; the first three may be NULL */
    NODE_FOREACH, /* foreach (bound_value = [list] in collection limit limit) body; a slice is a NODE_INDEX */
    NODE_BREAK,
    NODE_CONTINUE,
    NODE_NEXT,
    NODE_RETURN, /* return left, which may be NULL */
    NODE_DELETE, /* delete left */
    NODE_TRY,    /* try attempt catch (message) recovery; the message is a NODE_NAME or NULL */
};

typedef VECTOR(struct node *) node_list;

struct node {
    enum node_kind kind;
    enum operator_kind op;
    struct location location; /* spans a whole expression, or a statement's first token */
    const char *text;
    int64_t number;
    union {
        struct node *child[4];
        /* The named children are one struct, because an initializer need not zero the part of a union that
         * lies beyond the member that it names. */
        struct {
            union {
                struct node *left, *condition, *collection, *attempt;
            };
            union {
                struct node *right, *then, *start, *bound_value, *message;
            };
            union {
                struct node *otherwise, *step, *limit, *recovery;
            };
            struct node *body;
        };
    };
    node_list list;

    /* The compiler or a built-in macro wrote this name. Its location may be in the user's script, but it
     * refers to the library's definition. */
    bool is_built_in;

    /* For a sorted NODE_FOREACH, `number` is the column to sort by: 0 for the value, 1 for the first key, and
     * so on. `text` is the extractor without its @, such as "sum", or NULL. */
    int sort_direction;               /* 1, -1, or 0 if unsorted */
    const struct node *sort_argument; /* of the extractor, as in @percentile(99); or NULL */

    /* Filled in by sema. */
    enum value_type type;
    struct meaning *meaning;
};

/* One part of a dotted probe point. The name may hold * and **. */
struct component {
    const char *name;
    struct node *argument; /* a NODE_NUMBER, a NODE_STRING or NULL */
};

/* The parser expands braces, so a point is a plain sequence. */
struct probe_point {
    struct location location;
    VECTOR(struct component) components;
    bool optional, sufficient; /* ? sets `optional`, and ! sets both */
    struct node *condition;
};

typedef VECTOR(struct probe_point *) probe_point_list;

struct probe {
    struct location location;
    probe_point_list points;
    struct node *body;
};

struct alias {
    const struct script *script;
    probe_point_list names, points;
    struct node *prologue, *epilogue; /* either may be NULL */
};

struct parameter {
    const char *name;
    struct location location;
    enum value_type type;
};

struct function_declaration {
    const struct script *script;
    const char *name;
    struct location location;
    bool is_private;
    enum value_type type;
    int64_t priority; /* as written, else 0 in the user's script and 1 in a tapset */
    VECTOR(struct parameter) parameters;
    struct node *body; /* a NODE_BLOCK or a NODE_EMBEDDED */
};

struct global_declaration {
    const struct script *script;
    const char *name;
    struct location location;
    bool is_private, wraps;
    int64_t capacity; /* 0 if not given */
    struct node *initial;
};

/* The declarations of one file. */
struct script {
    const struct source *source;
    VECTOR(struct global_declaration *) globals;
    VECTOR(struct function_declaration *) functions;
    VECTOR(struct alias *) aliases;
    VECTOR(struct probe *) probes;
    node_list embedded; /* top-level %{ %} */
};

/* Returns the span from the start of `first` to the end of `last`, or just `first` if they are in different
 * files. */
struct location location_span(struct location first, struct location last);

struct node *node_new(struct arena *arena, enum node_kind kind, struct location location);
struct node *node_number(struct arena *arena, struct location location, int64_t number);
struct node *node_string(struct arena *arena, struct location location, const char *text);
struct node *node_binary(struct arena *arena, enum operator_kind op, struct node *left, struct node *right);
/* Returns a deep copy, or NULL if `node` is NULL. */
struct node *node_clone(struct arena *arena, const struct node *node);

/* Calls `visit` for each child that is not NULL: first those in `child`, then those in `list`. It passes the
 * child's link, which is a pointer to the pointer that holds the child, so `visit` can replace the child. */
void node_each_child(struct node *node, void (*visit)(struct node **child, void *data), void *data);

static inline bool is_literal(const struct node *node) {
    return node->kind == NODE_NUMBER || node->kind == NODE_STRING;
}

const char *operator_text(enum operator_kind op);
const char *value_type_name(enum value_type type);
