/* Builds trees and declarations for grammar.y, and makes the checks that a grammar cannot. */
#include "compiler/syntax/actions.h"

#include "compiler/syntax/limits.h"

#include <ctype.h>
#include <string.h>

#define FAIL(location, ...) fail_at(parser->context->diagnostics, location, __VA_ARGS__)

void fail_with_choices(struct parser *parser, const string_list *choices) {
    const char *text = choices->count ? choices->items[0] : "nothing more";
    for (size_t i = 1; i < choices->count; i++)
        text = arena_printf(parser->context->arena, "%s%s%s", text, i + 1 < choices->count ? ", " : " or ",
                            choices->items[i]);
    fail_expecting(parser->context, text, &parser->current);
}

void fail_after_point(struct parser *parser, const struct token *token) {
    fail_expecting(parser->context, "'{', ',' or '.'", token);
}

void fail_too_deep(struct parser *parser, struct location location) {
    FAIL(location, "statements and expressions nest deeper than the limit of %d", MAX_TREE_DEPTH);
}

struct measure {
    struct parser *parser;
    size_t depth, nodes;
};

static void measure_node(struct node **node, void *data) {
    struct measure *measure = data;
    measure->nodes++;
    if (++measure->depth > MAX_TREE_DEPTH)
        fail_too_deep(measure->parser, (*node)->location);
    node_each_child(*node, measure_node, measure);
    measure->depth--;
}

static size_t checked_size(struct parser *parser, struct node *tree) {
    struct measure measure = {.parser = parser};
    if (tree)
        measure_node(&tree, &measure);
    return measure.nodes;
}

struct node *checked(struct parser *parser, struct node *tree) {
    checked_size(parser, tree);
    return tree;
}

static struct node *wrap(struct parser *parser, struct location location, enum node_kind kind,
                         struct node *left) {
    struct node *node = node_new(parser->context->arena, kind, location);
    node->left = left;
    return node;
}

/* Whether the operand of a minus sign is a literal above 2^63, whose negative does not fit in a long. Without
 * a sign such a literal is allowed, as an address or a mask. */
static bool is_literal_above_long(struct location whole, const struct node *operand) {
    const struct location *own = &operand->location;
    return operand->kind == NODE_NUMBER && (uint64_t)operand->number > (uint64_t)INT64_MIN && own->source &&
           own->source == whole.source && own->offset + own->length == whole.offset + whole.length &&
           isdigit((unsigned char)own->source->text[own->offset]);
}

struct node *make_unary(struct parser *parser, struct location location, enum operator_kind op,
                        struct node *operand) {
    if (op == OP_NEGATE && is_literal_above_long(location, operand))
        FAIL(location, "this number is below the least long, -9223372036854775808");
    if (op == OP_NEGATE && operand->kind == NODE_NUMBER)
        return node_number(parser->context->arena, location, (int64_t) - (uint64_t)operand->number);
    struct node *node = wrap(parser, location, NODE_UNARY, operand);
    node->op = op;
    return node;
}

struct node *make_index(struct parser *parser, struct location location, struct node *base, node_list keys) {
    if (base->kind != NODE_NAME && keys.count > 1)
        FAIL(keys.items[1]->location,
             "only a global array takes several keys; if this '[' starts a statement, put ';' before it");
    struct node *node = wrap(parser, location, NODE_INDEX, base);
    node->list = keys;
    return node;
}

struct node *make_pretty(struct parser *parser, struct location location, struct node *value,
                         const char *dollars) {
    struct node *node = wrap(parser, location, NODE_PRETTY, value);
    node->number = dollars[1] ? 2 : 1;
    return node;
}

struct node *make_suffixed(struct parser *parser, struct location location, enum node_kind kind,
                           struct node *left, const char *name) {
    size_t length = strlen(name);
    while (name[length - 1] == '$')
        length--;
    struct node *node = wrap(parser, location, kind, left);
    node->text = arena_strndup(parser->context->arena, name, length);
    return name[length] ? make_pretty(parser, location, node, name + length) : node;
}

static size_t indentation_at(const char *text, const char *position) {
    const char *newline = memrchr(text, '\n', (size_t)(position - text));
    return strspn(newline ? newline + 1 : text, " \t");
}

/* Statements need no separator, so a bare `return` takes the next statement as its value. This tells whether
 * that has probably happened: the value is on a later line, and is not indented further. */
static bool swallows_next_line(struct location keyword) {
    const char *text = keyword.source->text;
    const char *behind = text + keyword.offset + keyword.length;
    /* A `return` from a tapset's macro has the location of the macro's call, where the text is different. */
    if (strncmp(text + keyword.offset, "return", strlen("return")) != 0)
        return false;
    return behind[strspn(behind, " \t")] == '\n' &&
           indentation_at(text, behind + strspn(behind, " \t\n")) <= indentation_at(text, behind);
}

struct node *make_return(struct parser *parser, struct location location, struct node *value) {
    if (parser->in_probe)
        FAIL(location, "'return' is for functions; 'next' leaves a probe handler");
    if (value && swallows_next_line(location))
        report_warning(parser->context->diagnostics, location,
                       "this 'return' takes the next line as its value; if it has none, write 'return;'");
    return wrap(parser, location, NODE_RETURN, value);
}

struct node *sort_loop(struct parser *parser, struct location location, struct node *loop, size_t column,
                       int direction) {
    if (!direction)
        return loop;
    if (loop->sort_direction)
        FAIL(location, "a foreach can sort by only one key or value");
    loop->sort_direction = direction;
    loop->number = (int64_t)column;
    return loop;
}

/* A number that the compiler has computed, such as -5, has no text. */
static bool is_written_number(const struct node *node) {
    return node->kind == NODE_NUMBER && node->text;
}

struct node *read_decimal(struct parser *parser, struct node *node) {
    if (node->kind != NODE_BINARY || node->op != OP_CONCATENATE || !is_written_number(node->left) ||
        !is_written_number(node->right))
        return node;
    struct arena *arena = parser->context->arena;
    return node_string(arena, node->location,
                       arena_printf(arena, "%s.%s", node->left->text, node->right->text));
}

struct node *make_operator(struct parser *parser, struct location location, const char *name,
                           node_list arguments) {
    struct node *node = node_new(parser->context->arena, NODE_AT, location);
    node->text = name;
    node->list = arguments;
    if (strcmp(name, "percentile") == 0 && arguments.count)
        vector_last(&arguments) = read_decimal(parser, vector_last(&arguments));
    return node;
}

struct node *add_loop_key(struct parser *parser, struct node *loop, const struct token *name, int direction) {
    struct arena *arena = parser->context->arena;
    if (!loop)
        loop = node_new(arena, NODE_FOREACH, name->location);
    struct node *key = node_new(arena, NODE_NAME, name->location);
    key->text = name->text;
    key->is_built_in = name->from_built_in_macro;
    vector_push(arena, &loop->list, key);
    return sort_loop(parser, name->location, loop, loop->list.count, direction);
}

struct token glue(struct parser *parser, struct token name, const struct token *piece) {
    size_t length = strlen(name.text);
    if (piece->follows_space || (name.text[length - 1] != '*' && piece->text[0] != '*'))
        fail_after_point(parser, piece);
    if (length > MAX_WILDCARD_BYTES)
        FAIL(name.location, "this wildcard is longer than the limit of %d bytes", MAX_WILDCARD_BYTES);
    name.text = arena_printf(parser->context->arena, "%s%s", name.text, piece->text);
    return name;
}

static void count_pieces(struct parser *parser, struct location location, size_t count) {
    parser->point_pieces += count;
    if (parser->point_pieces > MAX_POINT_PIECES)
        FAIL(location, "probe points expand to more than the limit of %d parts", MAX_POINT_PIECES);
}

probe_point_list make_point(struct parser *parser, struct location location, const char *name,
                            struct node *argument) {
    struct arena *arena = parser->context->arena;
    struct probe_point *point = arena_new(arena, struct probe_point);
    point->location = location;
    vector_push(arena, &point->components, (struct component){name, argument});
    probe_point_list points = {0};
    vector_push(arena, &points, point);
    return points;
}

static struct probe_point *join_point(struct parser *parser, struct location location,
                                      const struct probe_point *head, const struct probe_point *tail) {
    struct arena *arena = parser->context->arena;
    count_pieces(parser, location,
                 head->components.count + tail->components.count + checked_size(parser, tail->condition));
    struct probe_point *point = arena_new(arena, struct probe_point);
    vector_each (component, &head->components)
        vector_push(arena, &point->components, *component);
    vector_each (component, &tail->components)
        vector_push(arena, &point->components, *component);
    point->optional = tail->optional;
    point->sufficient = tail->sufficient;
    point->condition = node_clone(arena, tail->condition);
    return point;
}

probe_point_list join_points(struct parser *parser, struct location location, probe_point_list heads,
                             probe_point_list tails) {
    if (heads.count * tails.count > MAX_BRACE_POINTS)
        FAIL(location, "these braces expand to more than the limit of %d probe points", MAX_BRACE_POINTS);
    probe_point_list points = {0};
    vector_each (head, &heads) {
        if ((*head)->optional || (*head)->condition)
            FAIL((*head)->location, "'?', '!' and 'if' can only follow the last component of a probe point");
        vector_each (tail, &tails)
            vector_push(parser->context->arena, &points, join_point(parser, location, *head, *tail));
    }
    return points;
}

probe_point_list finish_points(struct parser *parser, struct location location, probe_point_list points,
                               struct point_marks marks, struct node *condition) {
    size_t condition_size = checked_size(parser, condition);
    vector_each (item, &points) {
        struct probe_point *point = *item;
        count_pieces(parser, location, 1 + condition_size);
        point->location = location;
        point->optional |= marks.optional;
        point->sufficient |= marks.sufficient;
        if (condition && point->condition)
            FAIL(condition->location, "this probe point already has a condition, inside the braces");
        if (condition)
            point->condition = node_clone(parser->context->arena, condition);
    }
    return points;
}

void add_probe(struct parser *parser, struct location location, probe_point_list points, struct node *body) {
    struct probe *probe = arena_new(parser->context->arena, struct probe);
    *probe = (struct probe){location, points, checked(parser, body)};
    vector_push(parser->context->arena, &parser->script->probes, probe);
}

struct alias *name_alias(struct parser *parser, struct alias *alias, probe_point_list names,
                         bool is_epilogue) {
    if (!alias)
        alias = arena_new(parser->context->arena, struct alias);
    vector_each (name, &names) {
        if ((*name)->optional || (*name)->condition || parser->saw_braces)
            FAIL((*name)->location, "the name of an alias cannot have braces, '?', '!' or 'if'");
        vector_push(parser->context->arena, &alias->names, *name);
    }
    parser->is_epilogue = is_epilogue;
    return alias;
}

void add_alias(struct parser *parser, struct alias *alias, probe_point_list points, struct node *first,
               struct node *second) {
    if (parser->is_epilogue && second)
        FAIL(second->location, "an alias with both a prologue and an epilogue is defined with '=', not '+='");
    alias->script = parser->script;
    alias->points = points;
    alias->prologue = checked(parser, parser->is_epilogue ? NULL : first);
    alias->epilogue = checked(parser, parser->is_epilogue ? first : second);
    vector_push(parser->context->arena, &parser->script->aliases, alias);
}

enum value_type named_type(struct parser *parser, const struct token *name) {
    for (enum value_type type = TYPE_LONG; type <= TYPE_STRING; type++)
        if (strcmp(name->text, value_type_name(type)) == 0)
            return type;
    fail_expecting(parser->context, "'long' or 'string'", name);
}

void begin_function(struct parser *parser, const struct token *name, bool is_private, enum value_type type) {
    parser->in_probe = false;
    parser->function = arena_new(parser->context->arena, struct function_declaration);
    *parser->function = (struct function_declaration){
        .script = parser->script,
        .name = name->text,
        .location = name->location,
        .is_private = is_private,
        .type = type,
    };
}

void add_function(struct parser *parser, const struct node *priority, struct node *body) {
    if (priority && priority->number < 1)
        FAIL(priority->location, "a function's priority must be at least 1");
    parser->function->priority = priority ? priority->number : parser->script->source->is_library;
    parser->function->body = checked(parser, body);
    vector_push(parser->context->arena, &parser->script->functions, parser->function);
}

void add_global(struct parser *parser, const struct token *name, bool wraps, const struct node *capacity,
                struct node *initial) {
    struct arena *arena = parser->context->arena;
    if (capacity && (capacity->kind != NODE_NUMBER || capacity->number < 1 || capacity->number > INT32_MAX))
        FAIL(capacity->location, "an array's size must be a number from 1 to %d", INT32_MAX);
    if (dictionary_get(&parser->globals, name->text))
        FAIL(name->location, "global '%s' is declared twice", name->text);
    struct global_declaration *global = arena_new(arena, struct global_declaration);
    *global = (struct global_declaration){
        .script = parser->script,
        .name = name->text,
        .location = name->location,
        .is_private = parser->is_private,
        .wraps = wraps,
        .capacity = capacity ? capacity->number : 0,
        .initial = initial,
    };
    dictionary_put(arena, &parser->globals, name->text, global);
    vector_push(arena, &parser->script->globals, global);
}
