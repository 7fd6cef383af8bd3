/* A script has one type of number, and C has four after promotion: int and long, each signed or not. So every
 * operation converts its operands as C does, and cuts its result to the type's range. ~0U then is 4294967295.
 *
 * A macro is expanded by putting its text in front of the rest of the input. */
#include "compiler/sema/c_expressions.h"

#include "compiler/target/kernel.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

/* These stop macros that expand to themselves, and bound the depth of the recursion. */
enum {
    MOST_OPERANDS = 500,
    LONGEST_TEXT = 8192
};

struct c_parser {
    struct binder *binder;
    struct arena *arena;
    struct location location;
    const char *rest;
    unsigned operands;
    bool has_failed;
    const char *unknown_name;
};

size_t c_word_length(const char *text) {
    size_t length = 0;
    while (isalnum((unsigned char)text[length]) || text[length] == '_')
        length++;
    return length;
}

static struct c_value number_value(struct c_parser *parser, int64_t number, bool is_long, bool is_unsigned) {
    return (struct c_value){node_number(parser->arena, parser->location, number), is_long, is_unsigned};
}

/* Drops the rest of the input, so that the callers end without testing for failure. */
static struct c_value give_up(struct c_parser *parser) {
    parser->has_failed = true;
    parser->rest = "";
    return number_value(parser, 0, false, false);
}

static const char *peek(struct c_parser *parser) {
    while (isspace((unsigned char)*parser->rest))
        parser->rest++;
    return parser->rest;
}

static bool take(struct c_parser *parser, char character) {
    bool is_there = *peek(parser) == character;
    parser->rest += is_there;
    return is_there;
}

/* Takes the text up to the parenthesis that closes the one just taken. */
static char *take_enclosed(struct c_parser *parser) {
    const char *start = peek(parser);
    int depth = 1;
    while (*parser->rest && (depth += (*parser->rest == '(') - (*parser->rest == ')')))
        parser->rest++;
    char *text = arena_strndup(parser->arena, start, (size_t)(parser->rest - start));
    if (!take(parser, ')'))
        give_up(parser);
    return text;
}

static struct node *with_number(struct c_parser *parser, enum operator_kind op, struct node *node,
                                int64_t number) {
    return fold_binary(parser->arena, op, node, node_number(parser->arena, parser->location, number));
}

static struct node *cut_to(struct c_parser *parser, struct node *node, int bits, bool is_unsigned) {
    if (bits >= 64)
        return node;
    return with_number(parser, is_unsigned ? OP_SHIFT_RIGHT_UNSIGNED : OP_SHIFT_RIGHT,
                       with_number(parser, OP_SHIFT_LEFT, node, 64 - bits), 64 - bits);
}

static struct c_value converted(struct c_parser *parser, struct node *node, struct c_value type) {
    type.node = cut_to(parser, node, type.is_long ? 64 : 32, type.is_unsigned);
    return type;
}

static struct c_value common_type(struct c_value a, struct c_value b) {
    if (a.is_long != b.is_long)
        return a.is_long ? a : b;
    return a.is_unsigned ? a : b;
}

static struct c_value apply_binary(struct c_parser *parser, enum operator_kind op, struct c_value left,
                                   struct c_value right) {
    struct arena *arena = parser->arena;
    if (op == OP_AND || op == OP_OR)
        return (struct c_value){.node = fold_binary(arena, op, left.node, right.node)};
    if (op == OP_SHIFT_RIGHT && left.is_unsigned)
        op = OP_SHIFT_RIGHT_UNSIGNED;
    if (op >= OP_SHIFT_LEFT && op <= OP_SHIFT_RIGHT_UNSIGNED)
        return converted(parser, fold_binary(arena, op, left.node, right.node), left);

    struct c_value type = common_type(left, right);
    struct node *a = converted(parser, left.node, type).node, *b = converted(parser, right.node, type).node;
    bool is_unsigned_long = type.is_long && type.is_unsigned;
    if (op >= OP_EQUAL && op <= OP_GREATER_EQUAL) {
        /* Flipping the sign bits makes a signed comparison give the unsigned order. */
        int64_t flip = is_unsigned_long ? INT64_MIN : 0;
        return (struct c_value){.node = fold_binary(arena, op, with_number(parser, OP_BIT_XOR, a, flip),
                                                    with_number(parser, OP_BIT_XOR, b, flip))};
    }
    if (is_unsigned_long && (op == OP_DIVIDE || op == OP_REMAINDER)) {
        const char *name = op == OP_DIVIDE ? "__unsigned_divide" : "__unsigned_remainder";
        type.node = intrinsic_call(parser->binder, name, parser->location, a, b);
        return type;
    }
    return converted(parser, fold_binary(arena, op, a, b), type);
}

static struct c_value parse_literal(struct c_parser *parser, const char *text) {
    char *suffix;
    errno = 0;
    word number = strtoull(text, &suffix, 0);
    if (errno || suffix[strspn(suffix, "uUlL")])
        return give_up(parser);
    /* Only a number in octal or hexadecimal becomes unsigned before it becomes long. */
    bool is_unsigned = strpbrk(suffix, "uU");
    bool is_long = strpbrk(suffix, "lL") || number > (is_unsigned || *text == '0' ? UINT32_MAX : INT32_MAX);
    return number_value(parser, (int64_t)number, is_long,
                        is_unsigned || number > (is_long ? INT64_MAX : INT32_MAX));
}

static const struct ctype *find_type(struct c_parser *parser, const char *name) {
    const char *why;
    return *name ? target_find_type(parser->binder->sema->probes->target, NULL, name, NULL, &why) : NULL;
}

static struct c_value parse_sizeof(struct c_parser *parser) {
    const struct ctype *type = find_type(parser, take_enclosed(parser));
    return type && type->size ? number_value(parser, (int64_t)type->size, true, true) : give_up(parser);
}

static struct c_value parse_offsetof(struct c_parser *parser) {
    char *rest, *keyword = strtok_r(take_enclosed(parser), " \t", &rest);
    const char *structure = strtok_r(NULL, " \t,", &rest), *member = strtok_r(NULL, " \t,", &rest);
    uint64_t offset;
    if (!member || strcmp(keyword, "struct") != 0 || strtok_r(NULL, " \t", &rest) ||
        !kernel_member_offset(parser->binder->sema->probes->target, structure, member, &offset))
        return give_up(parser);
    return number_value(parser, (int64_t)offset, true, true);
}

static struct c_value parse_operand(struct c_parser *parser);
static struct c_value parse_conditional(struct c_parser *parser);

static struct c_value expand_macro(struct c_parser *parser, const char *expansion) {
    const char *mark = strchr(expansion, '$');
    if (mark && take(parser, '('))
        expansion = arena_printf(parser->arena, "%.*s%s%s", (int)(mark - expansion), expansion,
                                 take_enclosed(parser), mark + 1);
    parser->rest = arena_printf(parser->arena, "%s %s", expansion, parser->rest);
    return *expansion && strlen(parser->rest) <= LONGEST_TEXT ? parse_operand(parser) : give_up(parser);
}

static struct c_value parse_name(struct c_parser *parser, const char *name) {
    if (strcmp(name, "sizeof") == 0 && take(parser, '('))
        return parse_sizeof(parser);
    if (strcmp(name, "offsetof") == 0 && take(parser, '('))
        return parse_offsetof(parser);
    const char *expansion = find_c_macro(parser->binder->sema, name, parser->location);
    if (expansion)
        return expand_macro(parser, expansion);
    struct c_value value = find_c_value(parser->binder, name, parser->location);
    if (value.node)
        return value;
    parser->unknown_name = name;
    return give_up(parser);
}

/* Constants are in capitals, with few exceptions, so this saves most searches for a type. */
static bool may_start_type(const char *text) {
    return islower((unsigned char)text[strspn(text, "_")]) && text[c_word_length(text)] != '(';
}

/* Parses what follows an opening parenthesis: a cast and its operand, or an expression. */
static struct c_value parse_parenthesis(struct c_parser *parser) {
    struct c_parser ahead = *parser;
    const struct ctype *type = may_start_type(peek(parser)) ? find_type(parser, take_enclosed(&ahead)) : NULL;
    if (!type) {
        struct c_value value = parse_conditional(parser);
        return take(parser, ')') ? value : give_up(parser);
    }
    if (type->kind != CTYPE_INTEGER || strcasestr(ctype_name(type), "bool"))
        return give_up(parser);
    *parser = ahead;
    return (struct c_value){cut_to(parser, parse_operand(parser).node, 8 * (int)type->size, !type->is_signed),
                            type->size >= sizeof(int64_t), type->size >= sizeof(int32_t) && !type->is_signed};
}

static struct c_value parse_operand(struct c_parser *parser) {
    const char *start = peek(parser);
    bool is_step = (start[0] == '+' || start[0] == '-') && start[1] == start[0];
    if (++parser->operands > MOST_OPERANDS || is_step)
        return give_up(parser);
    if (take(parser, '('))
        return parse_parenthesis(parser);
    if (take(parser, '+'))
        return parse_operand(parser);
    if (take(parser, '-'))
        return apply_binary(parser, OP_SUBTRACT, number_value(parser, 0, false, false),
                            parse_operand(parser));
    if (take(parser, '~'))
        return apply_binary(parser, OP_BIT_XOR, number_value(parser, -1, false, false),
                            parse_operand(parser));
    if (take(parser, '!'))
        return apply_binary(parser, OP_EQUAL, number_value(parser, 0, false, false), parse_operand(parser));
    const char *text = arena_strndup(parser->arena, start, c_word_length(start));
    parser->rest += strlen(text);
    if (!*text)
        return give_up(parser);
    return isdigit((unsigned char)*text) ? parse_literal(parser, text) : parse_name(parser, text);
}

/* An operator comes before any other that its text starts with. */
static const struct c_operator {
    enum operator_kind op;
    int precedence;
} c_operators[] = {
    {OP_OR, 1},          {OP_AND, 2},        {OP_BIT_OR, 3},        {OP_BIT_XOR, 4},
    {OP_BIT_AND, 5},     {OP_EQUAL, 6},      {OP_NOT_EQUAL, 6},     {OP_SHIFT_LEFT, 8},
    {OP_SHIFT_RIGHT, 8}, {OP_LESS_EQUAL, 7}, {OP_GREATER_EQUAL, 7}, {OP_LESS, 7},
    {OP_GREATER, 7},     {OP_ADD, 9},        {OP_SUBTRACT, 9},      {OP_MULTIPLY, 10},
    {OP_DIVIDE, 10},     {OP_REMAINDER, 10},
};

static const struct c_operator *next_operator(struct c_parser *parser) {
    for (const struct c_operator *known = c_operators; known < c_operators + COUNT_OF(c_operators); known++)
        if (strncmp(peek(parser), operator_text(known->op), strlen(operator_text(known->op))) == 0)
            return known;
    return NULL;
}

static struct c_value parse_binary(struct c_parser *parser, int least_precedence) {
    struct c_value left = parse_operand(parser);
    for (const struct c_operator *next;
         (next = next_operator(parser)) && next->precedence >= least_precedence;) {
        parser->rest += strlen(operator_text(next->op));
        left = apply_binary(parser, next->op, left, parse_binary(parser, next->precedence + 1));
    }
    return left;
}

static struct c_value parse_conditional(struct c_parser *parser) {
    struct c_value condition = parse_binary(parser, 0);
    if (!take(parser, '?'))
        return condition;
    struct c_value then = parse_conditional(parser);
    struct c_value otherwise = take(parser, ':') ? parse_conditional(parser) : give_up(parser);
    struct node *choice = node_new(parser->arena, NODE_CONDITIONAL, parser->location);
    choice->condition = condition.node;
    choice->then = then.node;
    choice->otherwise = otherwise.node;
    if (condition.node->kind == NODE_NUMBER)
        choice = condition.node->number ? then.node : otherwise.node;
    return converted(parser, choice, common_type(then, otherwise));
}

struct c_translation translate_c(struct binder *binder, const char *text, struct location location) {
    struct c_parser parser = {
        .binder = binder, .arena = binder->sema->arena, .location = location, .rest = text};
    if (strlen(text) > LONGEST_TEXT)
        return (struct c_translation){0};
    struct node *node = parse_conditional(&parser).node;
    return (struct c_translation){parser.has_failed || *peek(&parser) ? NULL : node, parser.unknown_name};
}
