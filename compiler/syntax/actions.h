/* The parser's state, and what grammar.y calls to build and check trees. */
#pragma once

#include "compiler/syntax/conditional.h"

struct parser {
    struct syntax_context *context;
    struct preprocessor preprocessor;
    struct token current, ahead;
    bool has_ahead;

    struct script *script;
    struct node *result; /* when parsing less than a script */
    struct dictionary globals;
    size_t tokens, point_pieces, joined_bytes;

    /* These describe the declaration that is being parsed. */
    struct function_declaration *function;
    bool is_private, in_probe, is_epilogue, saw_braces;
};

struct point_marks {
    bool optional, sufficient;
};

/* Reads the next token into parser->current, and returns it. */
const struct token *parser_advance(struct parser *parser);

_Noreturn void fail_with_choices(struct parser *parser, const string_list *choices);
_Noreturn void fail_after_point(struct parser *parser, const struct token *token);
_Noreturn void fail_too_deep(struct parser *parser, struct location location);

/* Returns the tree, which may be NULL. Stops with an error if the tree is deeper than MAX_TREE_DEPTH. */
struct node *checked(struct parser *parser, struct node *tree);

struct node *make_unary(struct parser *parser, struct location location, enum operator_kind op,
                        struct node *operand);
struct node *make_index(struct parser *parser, struct location location, struct node *base, node_list keys);
struct node *make_pretty(struct parser *parser, struct location location, struct node *value,
                         const char *dollars);
/* Makes the node for a member or a $variable, whose name may end in the $ or $$ of pretty-printing. */
struct node *make_suffixed(struct parser *parser, struct location location, enum node_kind kind,
                           struct node *left, const char *name);
struct node *make_return(struct parser *parser, struct location location, struct node *value);

/* Adds a key variable to a foreach, or starts a new foreach if `loop` is NULL. `direction` is 1 or -1 to sort
 * by that key, and otherwise 0. */
struct node *add_loop_key(struct parser *parser, struct node *loop, const struct token *name, int direction);
struct node *sort_loop(struct parser *parser, struct location location, struct node *loop, size_t column,
                       int direction);

/* The language has no fractions, so 99.9 parses as two numbers that `.` joins. This turns such a node into
 * the string "99.9", and returns any other node as it is. */
struct node *read_decimal(struct parser *parser, struct node *node);
/* Makes a NODE_AT with arguments. */
struct node *make_operator(struct parser *parser, struct location location, const char *name,
                           node_list arguments);

/* Joins the pieces of a name such as sys*_open. */
struct token glue(struct parser *parser, struct token name, const struct token *piece);
probe_point_list make_point(struct parser *parser, struct location location, const char *name,
                            struct node *argument);
/* Returns each head joined to each tail: {a,b}.{c,d} gives a.c, a.d, b.c and b.d. */
probe_point_list join_points(struct parser *parser, struct location location, probe_point_list heads,
                             probe_point_list tails);
probe_point_list finish_points(struct parser *parser, struct location location, probe_point_list points,
                               struct point_marks marks, struct node *condition);

void add_probe(struct parser *parser, struct location location, probe_point_list points, struct node *body);
/* Adds names to an alias, or starts a new alias if `alias` is NULL. */
struct alias *name_alias(struct parser *parser, struct alias *alias, probe_point_list names,
                         bool is_epilogue);
void add_alias(struct parser *parser, struct alias *alias, probe_point_list points, struct node *first,
               struct node *second);

enum value_type named_type(struct parser *parser, const struct token *name);
void begin_function(struct parser *parser, const struct token *name, bool is_private, enum value_type type);
void add_function(struct parser *parser, const struct node *priority, struct node *body);
void add_global(struct parser *parser, const struct token *name, bool wraps, const struct node *capacity,
                struct node *initial);
