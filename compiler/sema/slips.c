/* Finds "slips": code that is valid but is almost surely a mistake.
 *
 * Most checks look at the script as it was written, where parentheses and empty statements can still be seen.
 * The checks that depend on what a name means look at the bound handlers. */
#include "compiler/sema/slips.h"

#include <ctype.h>
#include <string.h>
#include <unistd.h>

enum {
    LONGEST_TASK_NAME = 15 /* TASK_COMM_LEN, less the NUL */
};

struct survey {
    struct sema *sema;
    const struct function *function;
};

static bool offers(const struct function *function, const char *name) {
    vector_each (offered, &function->offered_names)
        if (strcmp(*offered, name) == 0)
            return true;
    return false;
}

/* Warns of a test such as `filename == "/etc/passwd"`. Such a variable holds the path in quotes, or an
 * address, so it never starts with a slash. */
static void check_quoted_path(struct survey *survey, const struct node *test) {
    bool is_pattern = test->op == OP_MATCH || test->op == OP_NOT_MATCH;
    const struct node *name = test->left->kind == NODE_NAME ? test->left : test->right;
    const struct node *text = name == test->left ? test->right : test->left;
    if (name->kind != NODE_NAME || text->kind != NODE_STRING ||
        (is_pattern ? strncmp(text->text, "^/", 2) != 0 : text->text[0] != '/'))
        return;
    struct arena *arena = survey->sema->arena;
    const char *unquoted = arena_printf(arena, "%s_unquoted", name->text);
    if (offers(survey->function, unquoted) && variable_of(name)->assignments <= 1)
        sema_warn(
            survey->sema, test->location, arena_printf(arena, "use %s", unquoted),
            arena_printf(arena, "'%s' holds its text in quotes, so it never starts with /", name->text));
}

static bool is_equality(const struct node *node) {
    return node->kind == NODE_BINARY && (node->op == OP_EQUAL || node->op == OP_NOT_EQUAL);
}

static bool is_ordering(const struct node *node) {
    return node->kind == NODE_BINARY && node->op >= OP_LESS && node->op <= OP_GREATER_EQUAL;
}

static bool is_match(const struct node *node) {
    return node->kind == NODE_BINARY && (node->op == OP_MATCH || node->op == OP_NOT_MATCH);
}

static void check_bound_node(struct node **link, void *survey) {
    struct node *node = *link;
    if ((is_equality(node) || is_match(node)) && !is_library_location(node->location))
        check_quoted_path(survey, node);
    node_each_child(node, check_bound_node, survey);
}

static const char *text_of(const struct node *node) {
    return node->location.source->text + node->location.offset;
}

/* Whether an operation is written out without parentheses. Parentheses widen a node's location, and the text
 * from a macro has the location of the macro's name. */
static bool is_bare(const struct node *operation) {
    return operation->location.offset == operation->left->location.offset && *text_of(operation) != '@';
}

/* Whether the right operand is a number that is written out here. A number from a macro or a script argument
 * is a setting, which may be meant to make a test constant. */
static bool ends_in_written_number(const struct node *operation) {
    const struct node *right = operation->right;
    return right->kind == NODE_NUMBER && isdigit((unsigned char)*text_of(right)) &&
           right->location.offset > operation->left->location.offset;
}

static void check_if(struct sema *sema, const struct node *node) {
    const struct node *test = node->condition;
    if (test->kind == NODE_ASSIGN && test->op == OP_NONE && is_literal(test->right))
        sema_warn(sema, test->location,
                  "to compare, write ==", "this assigns, so the test always has the same result");
    if (node->then->kind == NODE_BLOCK && *text_of(node->then) == ';' && !node->otherwise)
        sema_warn(sema, node->then->location, "remove the semicolon",
                  "this semicolon ends the if, so what follows always runs");
}

static void check_precedence(struct sema *sema, const struct node *node) {
    const struct node *left = node->left, *right = node->right;
    if (is_ordering(node) && is_ordering(left) && is_bare(left))
        sema_warn(sema, node->location, "write a < x && x < b",
                  "this compares the 0 or 1 that the first comparison gives");
    if (node->op == OP_BIT_AND && is_equality(right) && is_bare(right) && is_literal(right->left))
        sema_warn(sema, node->location, "write (x & mask) == value", "the comparison is done before the &");
    if (node->op == OP_OR && is_equality(left) && ends_in_written_number(node) && right->number > 1)
        sema_warn(sema, node->location, "compare each time, as in x == 1 || x == 2", "this is always true");
}

static void check_task_name(struct sema *sema, const struct node *test) {
    const struct node *call = test->left->kind == NODE_CALL ? test->left : test->right;
    const struct node *text = call == test->left ? test->right : test->left;
    if (call->kind != NODE_CALL || strcmp(call->text, "execname") != 0 || text->kind != NODE_STRING ||
        calls_own_function(sema, call))
        return;
    const char *name = text->text;
    bool is_path = name[0] == '/' && access(name, X_OK) == 0;
    if (is_path || strlen(name) > LONGEST_TASK_NAME)
        sema_warn(sema, text->location,
                  arena_printf(sema->arena, "write \"%.*s\"", LONGEST_TASK_NAME,
                               name[0] == '/' ? basename(name) : name),
                  "execname() gives a program's name without its directory, cut to 15 bytes");
    else if (*text_of(text) == '"' && strchr(name, '*'))
        sema_warn(sema, text->location, "match a pattern with =~, as in execname() =~ \"^start\"",
                  "== takes a * as it is");
}

/* Warns of \d, \w and \s in a regular expression. Both "\d" and "\\d" match only the letter d. */
static void check_pattern(struct sema *sema, const struct node *pattern) {
    const char *text = text_of(pattern);
    for (size_t i = 0; i + 1 < pattern->location.length; i++) {
        size_t backslashes = strspn(text + i, "\\");
        i += backslashes;
        if (backslashes && backslashes <= 2 && text[i] && strchr("dws", text[i]))
            sema_warn(sema, pattern->location, "write [0-9], [[:alnum:]_] or [[:space:]]",
                      "\\d, \\w and \\s match only those letters");
    }
}

static void check_print(struct sema *sema, const struct node *call) {
    bool takes_no_format = strcmp(call->text, "print") == 0 || strcmp(call->text, "println") == 0;
    const struct node *first = call->list.count > 1 ? call->list.items[0] : NULL;
    if (takes_no_format && first && first->kind == NODE_STRING &&
        (strstr(first->text, "%d") || strstr(first->text, "%s")))
        sema_warn(sema, first->location, "write printf",
                  arena_printf(sema->arena, "%s takes no format, and prints this as it is", call->text));
}

static void check_written_node(struct node **link, void *data) {
    struct sema *sema = data;
    struct node *node = *link;
    if (node->kind == NODE_IF)
        check_if(sema, node);
    if (node->kind == NODE_BINARY)
        check_precedence(sema, node);
    if (is_equality(node))
        check_task_name(sema, node);
    if (is_match(node))
        check_pattern(sema, node->right);
    if (node->kind == NODE_CALL)
        check_print(sema, node);
    const struct node *key = node->kind == NODE_IN && node->list.count == 1 ? node->list.items[0] : NULL;
    if (key && key->kind == NODE_UNARY && key->op == OP_NOT && *text_of(node) == '!')
        sema_warn(sema, node->location, "write !(key in array)", "the ! applies to the key alone");
    node_each_child(node, check_written_node, data);
}

void warn_of_slips(struct sema *sema) {
    vector_each (probe, &sema->script->probes)
        check_written_node(&(*probe)->body, sema);
    vector_each (function, &sema->script->functions)
        check_written_node(&(*function)->body, sema);
    vector_each (alias, &sema->script->aliases) {
        if ((*alias)->prologue)
            check_written_node(&(*alias)->prologue, sema);
        if ((*alias)->epilogue)
            check_written_node(&(*alias)->epilogue, sema);
    }
    vector_each (function, &sema->model->functions)
        check_bound_node(&(*function)->body, &(struct survey){sema, *function});
}
