/* Evaluates preprocessor conditions, and drops the tokens of the branches not taken. */
#include "compiler/syntax/conditional.h"

#include "generated/syntax/grammar.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

/* `left op right`, as written. */
struct comparison {
    struct token left, op, right;
};

/* `order` is negative, zero or positive, like the result of strcmp(). */
static bool order_satisfies(int order, enum operator_kind op) {
    if (order == 0)
        return op == OP_EQUAL || op == OP_LESS_EQUAL || op == OP_GREATER_EQUAL;
    if (order < 0)
        return op == OP_NOT_EQUAL || op == OP_LESS || op == OP_LESS_EQUAL;
    return op == OP_NOT_EQUAL || op == OP_GREATER || op == OP_GREATER_EQUAL;
}

static const char *right_string(struct syntax_context *context, const struct comparison *comparison) {
    if (comparison->right.kind != TOKEN_STRING)
        fail_expecting(context, "a string", &comparison->right);
    return comparison->right.text;
}

static bool number_satisfies(struct syntax_context *context, int64_t value,
                             const struct comparison *comparison) {
    if (comparison->right.kind != TOKEN_NUMBER)
        fail_expecting(context, "a number", &comparison->right);
    int64_t other = comparison->right.number;
    return order_satisfies((value > other) - (value < other), comparison->op.op);
}

static void require_equality(struct syntax_context *context, const struct comparison *comparison) {
    if (comparison->op.op != OP_EQUAL && comparison->op.op != OP_NOT_EQUAL)
        fail_expecting(context, "'==' or '!='", &comparison->op);
}

static bool guru_mode_satisfies(struct syntax_context *context, const struct comparison *comparison) {
    require_equality(context, comparison);
    if (comparison->right.kind == TOKEN_NUMBER && (uint64_t)comparison->right.number > 1)
        fail_expecting(context, "0 or 1", &comparison->right);
    return number_satisfies(context, context->options->guru_mode, comparison);
}

static bool name_satisfies(struct syntax_context *context, const char *value,
                           const struct comparison *comparison) {
    require_equality(context, comparison);
    return order_satisfies(fnmatch(right_string(context, comparison), value, FNM_NOESCAPE),
                           comparison->op.op);
}

static bool version_satisfies(struct syntax_context *context, const char *value,
                              const struct comparison *comparison) {
    const char *other = right_string(context, comparison);
    if (strpbrk(other, "*?["))
        return name_satisfies(context, value, comparison);
    return order_satisfies(strverscmp(value, other), comparison->op.op);
}

static bool names_kernel_option(const struct token *token) {
    return token->kind == TOKEN_NAME && strncmp(token->text, "CONFIG_", strlen("CONFIG_")) == 0;
}

static bool kernel_option_satisfies(struct syntax_context *context, const struct comparison *comparison) {
    const char *value = context->kernel_config(context->kernel, comparison->left.text);
    char *value_end = NULL;
    long long left = strtoll(value, &value_end, 0);
    if (comparison->right.kind == TOKEN_NUMBER && *value_end)
        fail_at(context->diagnostics, comparison->left.location, "%s is '%s', which is not a number",
                comparison->left.text, value);
    if (comparison->right.kind == TOKEN_NUMBER)
        return number_satisfies(context, left, comparison);
    if (!names_kernel_option(&comparison->right))
        return name_satisfies(context, value, comparison);

    const char *other = context->kernel_config(context->kernel, comparison->right.text);
    char *other_end = NULL;
    long long right = strtoll(other, &other_end, 0);
    int order = *value_end || *other_end ? strcmp(value, other) : (left > right) - (left < right);
    return order_satisfies(order, comparison->op.op);
}

static bool holds(struct syntax_context *context, const struct comparison *comparison) {
    const struct token *left = &comparison->left;
    if (left->kind == TOKEN_NUMBER)
        return number_satisfies(context, left->number, comparison);
    if (left->kind == TOKEN_STRING)
        return order_satisfies(strcmp(left->text, right_string(context, comparison)), comparison->op.op);
    if (names_kernel_option(left))
        return kernel_option_satisfies(context, comparison);
    if (strcmp(left->text, "guru_mode") == 0)
        return guru_mode_satisfies(context, comparison);

    const char *release = context->kernel_release;
    const struct {
        const char *name, *value;
        bool (*satisfies)(struct syntax_context *, const char *, const struct comparison *);
    } facts[] = {
        {"kernel_v", arena_strndup(context->arena, release, strcspn(release, "-")), version_satisfies},
        {"kernel_vr", release, version_satisfies},
        {"systemtap_v", context->options->compatible_version ?: SYSTEMTAP_VERSION, version_satisfies},
        {"arch", context->architecture, name_satisfies},
        {"runtime", "kernel", name_satisfies},
        {"systemtap_privilege", "stapdev", name_satisfies},
    };
    for (size_t i = 0; i < COUNT_OF(facts); i++)
        if (strcmp(left->text, facts[i].name) == 0)
            return facts[i].satisfies(context, facts[i].value, comparison);
    fail_expecting(context,
                   "a literal, kernel_v, kernel_vr, arch, CONFIG_*, systemtap_v, systemtap_privilege, "
                   "guru_mode or runtime",
                   left);
}

static struct token read_operand(struct expander *expander) {
    struct token token = expander_next(expander);
    bool negated = token.kind == '-';
    if (negated)
        token = expander_next(expander);
    if (negated && token.kind != TOKEN_NUMBER)
        fail_expecting(expander->context, "a number", &token);
    if (token.kind != TOKEN_NUMBER && token.kind != TOKEN_STRING && token.kind != TOKEN_NAME &&
        token.kind != TOKEN_INVALID)
        fail_expecting(expander->context, "a name, a number or a string", &token);
    if (negated)
        token.number = (int64_t) - (uint64_t)token.number;
    return token;
}

/* Reads a condition up to and including its %?, and returns its value. A comparison that cannot affect the
 * value may name a script argument that was not given, as in `$# > 1 && $2 == 0`. */
static bool read_condition(struct expander *expander) {
    bool any = false;
    bool all = true;
    for (;;) {
        struct comparison comparison = {.left = read_operand(expander)};
        comparison.op = expander_next(expander);
        if (comparison.op.kind != TOKEN_COMPARE)
            fail_expecting(expander->context, "a comparison operator", &comparison.op);
        comparison.right = read_operand(expander);
        bool lacks_argument = comparison.left.kind == TOKEN_INVALID || comparison.right.kind == TOKEN_INVALID;
        if (!lacks_argument || (all && !any))
            all &= holds(expander->context, &comparison);

        struct token next = expander_next(expander);
        if (next.kind == TOKEN_THEN_BRANCH)
            return any || all;
        if (next.kind == TOKEN_OR) {
            any = any || all;
            all = true;
        } else if (next.kind != TOKEN_AND) {
            fail_expecting(expander->context, "'%?', '&&' or '||'", &next);
        }
    }
}

/* Skips a branch that is not taken. Returns the token that ends it: %:, %), a stray %? or the end of the
 * file. */
static struct token skip_branch(struct expander *expander) {
    expander->is_skipping = true;
    for (size_t depth = 0;;) {
        struct token token = expander_next(expander);
        bool closes = token.kind == TOKEN_CLOSE_CONDITIONAL;
        bool divides = token.kind == TOKEN_THEN_BRANCH || token.kind == TOKEN_ELSE_BRANCH;
        if (token.kind == TOKEN_END || (depth == 0 && (closes || divides))) {
            expander->is_skipping = false;
            return token;
        }
        depth += token.kind == TOKEN_OPEN_CONDITIONAL;
        depth -= closes;
    }
}

struct token preprocessor_next(struct preprocessor *preprocessor) {
    struct expander *expander = &preprocessor->expander;
    struct diagnostics *diagnostics = expander->context->diagnostics;
    for (bool skipping = false;;) {
        struct token token = skipping ? skip_branch(expander) : expander_next(expander);
        struct open_conditional *innermost =
            preprocessor->open.count ? &vector_last(&preprocessor->open) : NULL;
        switch (token.kind) {
        case TOKEN_OPEN_CONDITIONAL:
            vector_push(expander->context->arena, &preprocessor->open,
                        (struct open_conditional){token.location, false});
            skipping = !read_condition(expander);
            break;
        case TOKEN_ELSE_BRANCH:
        case TOKEN_CLOSE_CONDITIONAL:
            if (!innermost)
                fail_at(diagnostics, token.location, "this '%s' has no opening '%%('", token.text);
            if (token.kind == TOKEN_CLOSE_CONDITIONAL) {
                preprocessor->open.count--;
                skipping = false;
                break;
            }
            if (innermost->in_else_branch)
                fail_expecting(expander->context, "'%)'", &token);
            innermost->in_else_branch = true;
            skipping = !skipping;
            break;
        case TOKEN_THEN_BRANCH:
            fail_at(diagnostics, token.location,
                    innermost ? "this conditional has a '%%?' already" : "this '%%?' has no opening '%%('");
        case TOKEN_INVALID:
            fail_expecting(preprocessor->expander.context, "", &token);
        default:
            if (token.kind == TOKEN_END && innermost)
                fail_at(diagnostics, innermost->location, "this '%%(' has no closing '%%)'");
            return token;
        }
    }
}

struct dictionary read_macro_library(struct syntax_context *context, const struct source *source) {
    struct preprocessor preprocessor = {0};
    expander_open(&preprocessor.expander, context, source);
    preprocessor.expander.is_macro_library = true;
    for (;;) {
        struct token token = preprocessor_next(&preprocessor);
        if (token.kind == TOKEN_END)
            return preprocessor.expander.macros;
        if (token.kind != TOKEN_DEFINE)
            fail_expecting(context, "'@define', which is all that a .stpm file may hold,", &token);
        expander_define(&preprocessor.expander);
    }
}
