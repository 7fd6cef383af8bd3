/* Prints trees with only the parentheses that the grammar needs, and a semicolon after each simple statement.
 */
#include "compiler/syntax/print.h"

#include <err.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* The precedence levels of grammar.y, from the loosest to the tightest. */
enum level {
    LEVEL_ASSIGNMENT,
    LEVEL_OR,
    LEVEL_AND,
    LEVEL_BIT_OR,
    LEVEL_BIT_XOR,
    LEVEL_BIT_AND,
    LEVEL_IN,
    LEVEL_MATCH,
    LEVEL_COMPARISON,
    LEVEL_SHIFT,
    LEVEL_CONCATENATION,
    LEVEL_SUM,
    LEVEL_PRODUCT,
    LEVEL_UNARY,
    LEVEL_STEP,
    LEVEL_ADDRESS,
    LEVEL_POSTFIX,
};

static const enum level binary_levels[] = {
    [OP_ADD] = LEVEL_SUM,
    [OP_SUBTRACT] = LEVEL_SUM,
    [OP_MULTIPLY] = LEVEL_PRODUCT,
    [OP_DIVIDE] = LEVEL_PRODUCT,
    [OP_REMAINDER] = LEVEL_PRODUCT,
    [OP_SHIFT_LEFT] = LEVEL_SHIFT,
    [OP_SHIFT_RIGHT] = LEVEL_SHIFT,
    [OP_SHIFT_RIGHT_UNSIGNED] = LEVEL_SHIFT,
    [OP_BIT_AND] = LEVEL_BIT_AND,
    [OP_BIT_OR] = LEVEL_BIT_OR,
    [OP_BIT_XOR] = LEVEL_BIT_XOR,
    [OP_CONCATENATE] = LEVEL_CONCATENATION,
    [OP_EQUAL] = LEVEL_COMPARISON,
    [OP_NOT_EQUAL] = LEVEL_COMPARISON,
    [OP_LESS] = LEVEL_COMPARISON,
    [OP_LESS_EQUAL] = LEVEL_COMPARISON,
    [OP_GREATER] = LEVEL_COMPARISON,
    [OP_GREATER_EQUAL] = LEVEL_COMPARISON,
    [OP_MATCH] = LEVEL_MATCH,
    [OP_NOT_MATCH] = LEVEL_MATCH,
    [OP_AND] = LEVEL_AND,
    [OP_OR] = LEVEL_OR,
    [OP_ACCUMULATE] = LEVEL_ASSIGNMENT,
};

static enum level level_of(const struct node *node) {
    switch (node->kind) {
    case NODE_ASSIGN:
    case NODE_CONDITIONAL:
        return LEVEL_ASSIGNMENT;
    case NODE_BINARY:
        return binary_levels[node->op];
    case NODE_IN:
        return LEVEL_IN;
    case NODE_NUMBER:
        return node->number < 0 ? LEVEL_UNARY : LEVEL_POSTFIX;
    case NODE_UNARY:
        return LEVEL_UNARY;
    case NODE_POSTFIX:
        return LEVEL_STEP;
    case NODE_ADDRESS:
        return LEVEL_ADDRESS;
    default:
        return LEVEL_POSTFIX;
    }
}

static void print_quoted(FILE *stream, const char *text) {
    static const char escaped[] = "\a\b\f\n\r\t\v\"\\";
    fputc('"', stream);
    for (; *text; text++) {
        const char *known = strchr(escaped, *text);
        if (known)
            fprintf(stream, "\\%c", "abfnrtv\"\\"[known - escaped]);
        else if ((unsigned char)*text < ' ' || *text == '\177')
            fprintf(stream, "\\%03o", *text);
        else
            fputc(*text, stream);
    }
    fputc('"', stream);
}

/* Prints `before` and then the node, in parentheses if its precedence is lower than `least`. */
static void print_operand(FILE *stream, const char *before, const struct node *node, enum level least) {
    bool is_loose = level_of(node) < least;
    fprintf(stream, "%s%s", before, is_loose ? "(" : "");
    print_expression(stream, node);
    if (is_loose)
        fputc(')', stream);
}

/* Prints `before` and then the node, or nothing at all if the node is NULL. */
static void print_after(FILE *stream, const char *before, const struct node *node) {
    if (node)
        print_operand(stream, before, node, LEVEL_ASSIGNMENT);
}

static void print_list(FILE *stream, const char *brackets, const node_list *list) {
    fputc(brackets[0], stream);
    for (size_t i = 0; i < list->count; i++)
        print_after(stream, i ? ", " : "", list->items[i]);
    fputc(brackets[1], stream);
}

static void print_binary(FILE *stream, const struct node *node) {
    enum level level = level_of(node);
    print_operand(stream, "", node->left, level == LEVEL_MATCH ? LEVEL_SHIFT : level);
    fprintf(stream, " %s ", operator_text(node->op));
    print_operand(stream, "", node->right, level + 1);
}

static void print_pretty(FILE *stream, const struct node *node) {
    /* Without a space after these kinds of node, the $ would be read as part of a name or of an earlier $. */
    enum node_kind kind = node->left->kind;
    bool needs_space =
        kind == NODE_NAME || kind == NODE_PRETTY || (kind == NODE_AT && !node->left->list.count);
    print_operand(stream, "", node->left, LEVEL_POSTFIX);
    fprintf(stream, "%s%s", needs_space ? " " : "", node->number == 1 ? "$" : "$$");
}

void print_expression(FILE *stream, const struct node *expression) {
    const struct node *node = expression;
    switch (node->kind) {
    case NODE_NUMBER:
        fprintf(stream, "%" PRId64, node->number);
        break;
    case NODE_STRING:
        print_quoted(stream, node->text);
        break;
    case NODE_NAME:
        fputs(node->text, stream);
        break;
    case NODE_TARGET_VARIABLE:
        fprintf(stream, "$%s", node->text);
        break;
    case NODE_MEMBER:
        print_operand(stream, "", node->left, LEVEL_POSTFIX);
        fprintf(stream, "->%s", node->text);
        break;
    case NODE_INDEX:
        print_operand(stream, "", node->left, LEVEL_POSTFIX);
        print_list(stream, "[]", &node->list);
        break;
    case NODE_ADDRESS:
        print_operand(stream, "&", node->left, LEVEL_POSTFIX);
        break;
    case NODE_PRETTY:
        print_pretty(stream, node);
        break;
    case NODE_WILDCARD:
        fputc('*', stream);
        break;
    case NODE_UNARY: /* nested ones get parentheses, or they could read as -- or !~ */
        print_operand(stream, operator_text(node->op), node->left, LEVEL_STEP);
        break;
    case NODE_BINARY:
        print_binary(stream, node);
        break;
    case NODE_ASSIGN:
        print_operand(stream, "", node->left, LEVEL_OR);
        fprintf(stream, " %s%s ", operator_text(node->op), node->op == OP_ACCUMULATE ? "" : "=");
        print_expression(stream, node->right);
        break;
    case NODE_POSTFIX:
        print_operand(stream, "", node->left, LEVEL_ADDRESS);
        fputs(node->op == OP_ADD ? "++" : "--", stream);
        break;
    case NODE_CONDITIONAL:
        print_operand(stream, "", node->condition, LEVEL_OR);
        print_after(stream, " ? ", node->then);
        print_after(stream, " : ", node->otherwise);
        break;
    case NODE_IN:
        print_list(stream, "[]", &node->list);
        print_after(stream, " in ", node->left);
        break;
    case NODE_CALL:
    case NODE_AT:
        fprintf(stream, "%s%s", node->kind == NODE_AT ? "@" : "", node->text);
        if (node->kind == NODE_CALL || node->list.count)
            print_list(stream, "()", &node->list);
        break;
    case NODE_EMBEDDED:
        fprintf(stream, "%%{%s%%}", node->text);
        break;
    default:
        print_statement(stream, node, 0);
    }
}

static void new_line(FILE *stream, int depth) {
    fprintf(stream, "\n%*s", 2 * depth, "");
}

static void print_block(FILE *stream, struct node *const *statements, size_t count, int depth) {
    fputc('{', stream);
    for (size_t i = 0; i < count; i++) {
        new_line(stream, depth + 1);
        print_statement(stream, statements[i], depth + 1);
    }
    if (count)
        new_line(stream, depth);
    fputc('}', stream);
}

static void print_body(FILE *stream, const struct node *body, int depth) {
    if (body->kind == NODE_BLOCK)
        fputc(' ', stream);
    else
        new_line(stream, ++depth);
    print_statement(stream, body, depth);
}

/* Whether an `else` after the statement would attach to an `if` inside it. */
static bool takes_else(const struct node *statement) {
    if (statement->kind == NODE_IF)
        return !statement->otherwise || takes_else(statement->otherwise);
    return (statement->kind == NODE_FOR || statement->kind == NODE_FOREACH) && takes_else(statement->body);
}

static void print_if(FILE *stream, const struct node *node, int depth) {
    print_after(stream, "if (", node->condition);
    bool needs_braces = node->otherwise && takes_else(node->then);
    fputs(needs_braces ? ") " : ")", stream);
    if (needs_braces)
        print_block(stream, &node->then, 1, depth);
    else
        print_body(stream, node->then, depth);
    if (!node->otherwise)
        return;

    if (needs_braces || node->then->kind == NODE_BLOCK)
        fputc(' ', stream);
    else
        new_line(stream, depth);
    if (node->otherwise->kind == NODE_IF) {
        fputs("else ", stream);
        print_if(stream, node->otherwise, depth);
    } else {
        fputs("else", stream);
        print_body(stream, node->otherwise, depth);
    }
}

static void print_for_head(FILE *stream, const struct node *node) {
    if (node->condition && !node->start && !node->step) {
        print_after(stream, "while (", node->condition);
        return;
    }
    fputs("for (", stream);
    print_after(stream, "", node->start);
    fputc(';', stream);
    print_after(stream, " ", node->condition);
    fputc(';', stream);
    print_after(stream, " ", node->step);
}

static void print_sort_mark(FILE *stream, const struct node *loop, size_t column) {
    if (loop->sort_direction && loop->number == (int64_t)column)
        fputc(loop->sort_direction > 0 ? '+' : '-', stream);
}

static void print_foreach_head(FILE *stream, const struct node *node) {
    fputs("foreach (", stream);
    print_after(stream, "", node->bound_value);
    fputs(node->bound_value ? " = [" : "[", stream);
    for (size_t i = 0; i < node->list.count; i++) {
        print_after(stream, i ? ", " : "", node->list.items[i]);
        print_sort_mark(stream, node, i + 1);
    }
    print_after(stream, "] in ", node->collection);
    if (node->text)
        fprintf(stream, " @%s", node->text);
    print_after(stream, "(", node->sort_argument);
    fputs(node->sort_argument ? ")" : "", stream);
    print_sort_mark(stream, node, 0);
    print_after(stream, " limit ", node->limit);
}

static void print_try(FILE *stream, const struct node *node, int depth) {
    fputs("try ", stream);
    print_statement(stream, node->attempt, depth);
    fputs(" catch ", stream);
    print_after(stream, "(", node->message);
    fputs(node->message ? ") " : "", stream);
    print_statement(stream, node->recovery, depth);
}

void print_statement(FILE *stream, const struct node *statement, int depth) {
    static const char *const keywords[] = {
        [NODE_BREAK] = "break",   [NODE_CONTINUE] = "continue", [NODE_NEXT] = "next",
        [NODE_RETURN] = "return", [NODE_DELETE] = "delete",
    };
    switch (statement->kind) {
    case NODE_BLOCK:
        print_block(stream, statement->list.items, statement->list.count, depth);
        break;
    case NODE_IF:
        print_if(stream, statement, depth);
        break;
    case NODE_FOR:
    case NODE_FOREACH:
        (statement->kind == NODE_FOR ? print_for_head : print_foreach_head)(stream, statement);
        fputc(')', stream);
        print_body(stream, statement->body, depth);
        break;
    case NODE_TRY:
        print_try(stream, statement, depth);
        break;
    case NODE_EXPRESSION:
        print_expression(stream, statement->left);
        fputc(';', stream);
        break;
    case NODE_BREAK:
    case NODE_CONTINUE:
    case NODE_NEXT:
    case NODE_RETURN:
    case NODE_DELETE:
        fputs(keywords[statement->kind], stream);
        print_after(stream, " ", statement->left);
        fputc(';', stream);
        break;
    default:
        print_expression(stream, statement);
    }
}

static void print_components(FILE *stream, const struct probe_point *point) {
    vector_each (component, &point->components) {
        fprintf(stream, "%s%s", component == point->components.items ? "" : ".", component->name);
        print_after(stream, "(", component->argument);
        fputs(component->argument ? ")" : "", stream);
    }
}

static void print_points(FILE *stream, const probe_point_list *points, const char *separator) {
    for (size_t i = 0; i < points->count; i++) {
        const struct probe_point *point = points->items[i];
        fputs(i ? separator : "", stream);
        print_components(stream, point);
        if (point->optional)
            fputc(point->sufficient ? '!' : '?', stream);
        print_after(stream, " if (", point->condition);
        fputs(point->condition ? ")" : "", stream);
    }
    fputc(' ', stream);
}

static void print_global(FILE *stream, const struct global_declaration *global) {
    fprintf(stream, "%sglobal %s%s", global->is_private ? "private " : "", global->name,
            global->wraps ? "%" : "");
    if (global->capacity)
        fprintf(stream, "[%" PRId64 "]", global->capacity);
    print_after(stream, " = ", global->initial);
}

static void print_typed_name(FILE *stream, const char *name, enum value_type type) {
    fputs(name, stream);
    if (type == TYPE_LONG || type == TYPE_STRING)
        fprintf(stream, ":%s", value_type_name(type));
}

static void print_function(FILE *stream, const struct function_declaration *function) {
    fputs(function->is_private ? "private function " : "function ", stream);
    print_typed_name(stream, function->name, function->type);
    fputc('(', stream);
    vector_each (parameter, &function->parameters) {
        fputs(parameter == function->parameters.items ? "" : ", ", stream);
        print_typed_name(stream, parameter->name, parameter->type);
    }
    fputc(')', stream);
    if (function->priority)
        fprintf(stream, ":%" PRId64, function->priority);
    fputc(' ', stream);
    print_statement(stream, function->body, 0);
}

static void print_alias(FILE *stream, const struct alias *alias) {
    fputs("probe ", stream);
    print_points(stream, &alias->names, " = ");
    fputs(alias->prologue ? "= " : "+= ", stream);
    print_points(stream, &alias->points, ", ");
    if (alias->prologue)
        print_statement(stream, alias->prologue, 0);
    if (alias->prologue && alias->epilogue)
        fputs(", ", stream);
    if (alias->epilogue)
        print_statement(stream, alias->epilogue, 0);
}

static void print_probe(FILE *stream, const struct probe *probe) {
    fputs("probe ", stream);
    print_points(stream, &probe->points, ", ");
    print_statement(stream, probe->body, 0);
}

void print_script(FILE *stream, const struct script *script) {
#define PRINT_EACH(declarations, print)         \
    vector_each (item, &script->declarations) { \
        print(stream, *item);                   \
        fputc('\n', stream);                    \
    }
    PRINT_EACH(embedded, print_expression)
    PRINT_EACH(globals, print_global)
    PRINT_EACH(functions, print_function)
    PRINT_EACH(aliases, print_alias)
    PRINT_EACH(probes, print_probe)
#undef PRINT_EACH
}

struct capture {
    FILE *stream;
    char *text;
    size_t length;
};

static FILE *start_capture(struct capture *capture) {
    capture->stream = open_memstream(&capture->text, &capture->length);
    if (!capture->stream)
        errx(EXIT_FAILURE, "error: out of memory");
    return capture->stream;
}

static const char *finish_capture(struct arena *arena, struct capture *capture) {
    if (fclose(capture->stream) != 0)
        errx(EXIT_FAILURE, "error: out of memory");
    const char *text = arena_strdup(arena, capture->text);
    free(capture->text);
    return text;
}

const char *probe_point_text(struct arena *arena, const struct probe_point *point) {
    struct capture capture;
    print_components(start_capture(&capture), point);
    return finish_capture(arena, &capture);
}

const char *quoted_text(struct arena *arena, const char *text) {
    struct capture capture;
    print_quoted(start_capture(&capture), text);
    return finish_capture(arena, &capture);
}
