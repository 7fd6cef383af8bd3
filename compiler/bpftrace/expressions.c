/* Translates expressions.
 *
 * As in bpftrace, arithmetic is done in 64 bits, and only ~ and the sign - keep the width of their operand.
 * Division, the remainder and >> take their operands as unsigned, unless both are literals. */
#include "compiler/bpftrace/translator.h"

#include "compiler/base/spelling.h"
#include "compiler/syntax/limits.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_TERMS_SEEN = 20 * MAX_SCRIPT_TOKENS /* in all passes together */
};

struct value operand(struct translator *translator, const struct term *term) {
    return as_string_if_text(translator, value_of_term(translator, term));
}

value_list operands(struct translator *translator, const term_list *terms, size_t first) {
    value_list values = {.items = arena_array(translator->arena, struct value, terms->count + 1)};
    translator->text_bytes += terms->count * sizeof(struct value);
    size_t safe = 0; /* so many values are beyond the reach of later statements */
    for (size_t i = first; i < terms->count; i++) {
        size_t start = translator->pass.lines.count;
        struct value value = operand(translator, terms->items[i]);
        line_list lines = take_lines(translator, start);
        for (; lines.count && safe < values.count; safe++)
            values.items[safe] = saved(translator, values.items[safe]);
        add_lines(translator, lines);
        values.items[values.count++] = value;
    }
    return values;
}

struct value expect_number(struct translator *translator, struct value value, struct location location) {
    return is_number(value.type) ? value
                                 : reject(translator, location, "a number is needed here, not %s",
                                          type_name(translator, value.type));
}

struct value number_operand(struct translator *translator, const struct term *term) {
    return expect_number(translator, operand(translator, term), term->location);
}

int64_t constant_number(struct translator *translator, const struct term *term) {
    struct value value = number_operand(translator, term);
    if (!value.is_constant)
        reject(translator, term->location, "a literal number is needed here");
    return value.number;
}

const char *constant_string(struct translator *translator, const struct term *term) {
    struct value value = operand(translator, term);
    if (!value.string)
        reject(translator, term->location, "a literal string is needed here");
    return value.string ? value.string : "";
}

static bool is_comparison(enum operator_kind op) {
    return op >= OP_EQUAL && op <= OP_GREATER_EQUAL;
}

static bool holds(enum operator_kind op, int order) {
    if (order)
        return op == OP_NOT_EQUAL || (order < 0 ? op == OP_LESS || op == OP_LESS_EQUAL
                                                : op == OP_GREATER || op == OP_GREATER_EQUAL);
    return op == OP_EQUAL || op == OP_LESS_EQUAL || op == OP_GREATER_EQUAL;
}

static __int128 exact_value(struct value value) {
    return value.type->is_signed ? (__int128)value.number : (__int128)(uint64_t)value.number;
}

static struct value fold(struct translator *translator, enum operator_kind op, struct value left,
                         struct value right, struct location location) {
    __int128 a = exact_value(left), b = exact_value(right), result = 0;
    if (is_comparison(op))
        return number_value(translator, &boolean_type, holds(op, (a > b) - (a < b)));
    if ((op == OP_DIVIDE || op == OP_REMAINDER) && !b)
        return reject(translator, location, "this divides by 0");
    switch (op) {
    case OP_ADD:
    case OP_SUBTRACT:
        result = op == OP_ADD ? a + b : a - b;
        break;
    case OP_MULTIPLY:
        result = __builtin_mul_overflow(a, b, &result) ? (__int128)UINT64_MAX + 1 : result;
        break;
    case OP_DIVIDE:
    case OP_REMAINDER:
        result = op == OP_DIVIDE ? a / b : a % b;
        break;
    case OP_SHIFT_LEFT:
        result = (uint64_t)a << (b & 63);
        result = a < 0 ? (int64_t)result : result;
        break;
    case OP_SHIFT_RIGHT:
        result = a >> (b & 63);
        break;
    default:
        result = op == OP_BIT_AND ? a & b : op == OP_BIT_OR ? a | b : a ^ b;
    }
    if (result < INT64_MIN || result > UINT64_MAX)
        return reject(translator, location, "the result does not fit in 64 bits");
    return literal_number(translator, (int64_t)result, result < 0);
}

static struct value compare_parts(struct translator *translator, enum operator_kind op, struct value left,
                                  struct value right, struct location location) {
    value_list lefts = leaves_of(translator, left), rights = leaves_of(translator, right);
    const char *text = "1";
    for (size_t i = 0; i < lefts.count && i < rights.count; i++) {
        const char *own =
            apply_operator(translator, OP_EQUAL, lefts.items[i], rights.items[i], location).text;
        text = i ? TEXT("%s && %s", text, own) : own;
    }
    return typed(&boolean_type, TEXT(op == OP_EQUAL ? "(%s)" : "(!(%s))", text));
}

static struct value compare_others(struct translator *translator, enum operator_kind op, struct value left,
                                   struct value right, struct location location) {
    left = loaded(translator, left, location);
    right = loaded(translator, right, location);
    bool is_equality = op == OP_EQUAL || op == OP_NOT_EQUAL;
    if (!common_type(translator, left.type, right.type) || !is_comparison(op) ||
        left.type->kind == KIND_NONE || left.type->kind != right.type->kind ||
        (!is_equality && left.type->kind != KIND_STRING)) {
        reject(translator, location, "%s does not apply to %s and %s", operator_text(op),
               type_name(translator, left.type), type_name(translator, right.type));
        return typed(is_comparison(op) ? &boolean_type : &unknown_type, "0");
    }
    if (has_parts(left.type))
        return compare_parts(translator, op, left, right, location);
    if (left.string && right.string)
        return number_value(translator, &boolean_type, holds(op, strcmp(left.string, right.string)));
    return typed(&boolean_type, TEXT("(%s %s %s)", left.text, operator_text(op), right.text));
}

static bool may_be_negative(const struct type *type) {
    return type->is_signed && !type->is_flexible;
}

static struct value compare(struct translator *translator, enum operator_kind op, struct value left,
                            struct value right) {
    bool is_wide =
        (!left.type->is_signed && left.type->size == 8) || (!right.type->is_signed && right.type->size == 8);
    if (op == OP_EQUAL || op == OP_NOT_EQUAL || !is_wide || may_be_negative(left.type) ||
        may_be_negative(right.type))
        return typed(&boolean_type, TEXT("(%s %s %s)", left.text, operator_text(op), right.text));
    bool swaps = op == OP_GREATER || op == OP_LESS_EQUAL;
    return typed(&boolean_type, TEXT("(%sbt_below(%s, %s))", op == OP_LESS || op == OP_GREATER ? "" : "!",
                                     swaps ? right.text : left.text, swaps ? left.text : right.text));
}

static struct value move_pointer(struct translator *translator, enum operator_kind op, struct value pointer,
                                 struct value other) {
    uint64_t size = pointer.type->ctype->size ? pointer.type->ctype->size : 1;
    if (other.type->kind == KIND_POINTER)
        return typed(&int64_type, TEXT("((%s - %s) / %lu)", pointer.text, other.text, size));
    const char *distance = size > 1 ? TEXT("%s * %lu", other.text, size) : other.text;
    return typed(pointer.type, TEXT("(%s %s %s)", pointer.text, operator_text(op), distance));
}

struct value apply_operator(struct translator *translator, enum operator_kind op, struct value left,
                            struct value right, struct location location) {
    if (!is_number(left.type) || !is_number(right.type))
        return compare_others(translator, op, left, right, location);
    if (left.type->kind == KIND_BOOLEAN && right.type->kind == KIND_BOOLEAN && !is_comparison(op)) {
        left.type = right.type = &int64_type;
        struct value sum = apply_operator(translator, op, left, right, location);
        return apply_operator(translator, OP_NOT_EQUAL, sum, literal_number(translator, 0, false), location);
    }
    if (left.is_constant && right.is_constant)
        return fold(translator, op, left, right, location);
    if (is_comparison(op))
        return compare(translator, op, left, right);
    if (left.type->kind == KIND_POINTER &&
        (op == OP_SUBTRACT || (op == OP_ADD && right.type->kind != KIND_POINTER)))
        return move_pointer(translator, op, left, right);
    if (right.type->kind == KIND_POINTER && op == OP_ADD && left.type->kind != KIND_POINTER)
        return move_pointer(translator, op, right, left);

    struct type type = {KIND_INTEGER, 8,
                        .is_flexible =
                            left.type->is_flexible && right.type->is_flexible && op != OP_SUBTRACT};
    type.is_signed =
        type.is_flexible || op == OP_SUBTRACT || may_be_negative(left.type) || may_be_negative(right.type);
    const char *text =
        op == OP_DIVIDE ? TEXT("bt_divide(%s, %s)", left.text, right.text)
        : op == OP_REMAINDER
            ? TEXT("bt_remainder(%s, %s)", left.text, right.text)
            : TEXT("(%s %s %s)", left.text,
                   operator_text(op == OP_SHIFT_RIGHT ? OP_SHIFT_RIGHT_UNSIGNED : op), right.text);
    return typed(new_type(translator, type), text);
}

static struct value logical(struct translator *translator, const struct term *term) {
    struct value left = number_operand(translator, PART(term, 0));
    size_t start = translator->pass.lines.count;
    struct value right = number_operand(translator, PART(term, 1));
    line_list lines = take_lines(translator, start);
    bool is_and = term->op == OP_AND;
    if (left.is_constant && (left.number != 0) != is_and)
        return number_value(translator, &boolean_type, !is_and);
    if (left.is_constant && right.is_constant && !lines.count)
        return number_value(translator, &boolean_type, right.number != 0);
    if (!lines.count)
        return typed(&boolean_type, TEXT("(%s %s %s)", left.text, operator_text(term->op), right.text));
    struct value result = saved(translator, typed(&boolean_type, TEXT("(%s != 0)", left.text)));
    LINE("if (%s%s) {", is_and ? "" : "!", result.text);
    add_lines(translator, lines);
    LINE("%s = %s != 0; }", result.text, right.text);
    return result;
}

static struct value unary(struct translator *translator, const struct term *term) {
    if (term->op == OP_BIT_AND)
        return address_of(translator, term);
    if (term->op == OP_MULTIPLY)
        return dereferenced(translator, value_of_term(translator, PART(term, 0)), term->location);
    if (term->op == OP_NONE) {
        struct value value = operand(translator, PART(term, 0));
        return value.is_constant
                   ? value
                   : reject(translator, term->location, "this is not known before the script runs");
    }
    struct value value = number_operand(translator, PART(term, 0));
    if (term->op == OP_NOT)
        return value.is_constant ? number_value(translator, &boolean_type, !value.number)
                                 : typed(&boolean_type, TEXT("(!%s)", value.text));
    if (value.is_constant && term->op == OP_NEGATE)
        return fold(translator, OP_SUBTRACT, literal_number(translator, 0, false), value, term->location);
    if (value.is_constant && value.type->is_flexible)
        return literal_number(translator, ~value.number, false);
    const struct type *type = value.type->kind == KIND_UNKNOWN
                                  ? value.type
                                  : integer_type(translator, value.type->size, value.type->is_signed);
    struct value result =
        narrowed(translator,
                 value.is_constant ? number_value(translator, &int64_type, ~value.number)
                                   : typed(&int64_type, TEXT("(%s%s)", operator_text(term->op), value.text)),
                 type);
    result.type = type->kind == KIND_UNKNOWN ? type : type->is_signed ? &int64_type : &uint64_type;
    return result;
}

static struct value tuple(struct translator *translator, const struct term *term) {
    bool is_record = PART(term, 0)->kind == TERM_FIELD;
    term_list terms = {0};
    string_list names = {0};
    vector_each (part, &term->parts) {
        vector_push(translator->arena, &terms, is_record ? PART(*part, 0) : *part);
        vector_push(translator->arena, &names, (*part)->text);
    }
    value_list parts = operands(translator, &terms, 0);
    vector_each (part, &parts)
        *part = part->type->kind == KIND_NONE
                    ? reject(translator, term->location, "a part of this gives no value")
                    : loaded(translator, *part, term->location);
    return composite(translator, is_record ? KIND_RECORD : KIND_TUPLE, parts, is_record ? names.items : NULL);
}

struct value parameter_value(struct translator *translator, const char *text) {
    char *end;
    errno = 0;
    int64_t number = *text == '-' ? strtoll(text, &end, 0) : (int64_t)strtoull(text, &end, 0);
    return *end || errno ? literal_string(translator, text)
                         : literal_number(translator, number, *text == '-');
}

static struct value parameter(struct translator *translator, const struct term *term) {
    const string_list *given = &translator->positional;
    if (term->number < 0)
        return literal_number(translator, (int64_t)given->count, false);
    if (!term->number)
        return reject(translator, term->location, "the first parameter is $1");
    return parameter_value(translator,
                           (size_t)term->number <= given->count ? given->items[term->number - 1] : "");
}

static struct value named(struct translator *translator, const struct term *term) {
    const struct argument *argument =
        term->kind == TERM_NAME && translator->scope ? look_up(translator->scope, term->text) : NULL;
    struct value value;
    if (argument) {
        struct scope *own = translator->scope;
        translator->scope = argument->scope;
        translator->discarded = translator->discarded == term ? argument->term : NULL;
        value = value_of_term(translator, argument->term);
        translator->scope = own;
        return value;
    }
    /* Outside a probe, as in the size of an array, there is nothing else to call. */
    bool may_call = translator->scope || (term->kind == TERM_CALL && strcmp(term->text, "sizeof") == 0);
    if ((translator->scope && expand_macro(translator, term, &value)) ||
        (may_call && (value = call_built_in(translator, term)).type) ||
        (term->kind == TERM_NAME && find_c_constant(translator, term->text, &value)))
        return value;
    struct near_matches near = {.wanted = term->text};
    offer_built_ins(translator->arena, &near);
    const char *hint = near_matches_hint(translator->arena, &near);
    return reject(translator, term->location, "there is no %s '%s'%s%s",
                  term->kind == TERM_CALL ? "function or macro" : "built-in or constant", term->text,
                  hint ? "; " : "", hint ? hint : "");
}

static bool is_args(const struct translator *translator, const struct term *term) {
    return term->kind == TERM_NAME && strcmp(term->text, "args") == 0 && translator->scope &&
           !look_up(translator->scope, "args");
}

static struct value field_of_args(struct translator *translator, const struct term *term) {
    const char *all = "";
    vector_each (field, &translator->variant->fields) {
        if (strcmp(field->name, term->text) == 0)
            return value_of_field(translator, field, term->location);
        all = field->is_parameter ? TEXT("%s %s", all, field->name) : all;
    }
    if (!*all)
        return reject(translator, term->location, "this %s probe has no args%s",
                      translator->variant->provider,
                      translator->variant->kind >= POINT_KPROBE ? "; use arg0, arg1 and so on" : "");
    return reject(translator, term->location, "args has no '%s' at %s; it has%s", term->text,
                  translator->variant->points.items->text, all);
}

static struct value evaluate_by_kind(struct translator *translator, const struct term *term) {
    switch (term->kind) {
    case TERM_NUMBER:
        return literal_number(translator, term->number, false);
    case TERM_STRING:
        return literal_string(translator, term->text);
    case TERM_PARAMETER:
        return parameter(translator, term);
    case TERM_NAME:
    case TERM_CALL:
        return named(translator, term);
    case TERM_UNARY:
        return unary(translator, term);
    case TERM_BINARY: {
        if (term->op == OP_AND || term->op == OP_OR)
            return logical(translator, term);
        value_list both = operands(translator, &term->parts, 0);
        return apply_operator(translator, term->op, both.items[0], both.items[1], term->location);
    }
    case TERM_MEMBER:
        return is_args(translator, PART(term, 0))
                   ? field_of_args(translator, term)
                   : member_of(translator, value_of_term(translator, PART(term, 0)), term);
    case TERM_INDEX: {
        struct value base = value_of_term(translator, PART(term, 0));
        return element_at(translator, base, number_operand(translator, PART(term, 1)), term->location);
    }
    case TERM_TUPLE:
        return tuple(translator, term);
    case TERM_CAST:
        return cast(translator, term);
    default:
        if (term->kind >= TERM_TYPE || !translator->scope)
            return reject(translator, term->location, "a %s is needed here",
                          translator->scope ? "value" : "constant");
        return evaluate_statement(translator, term);
    }
}

struct value value_of_term(struct translator *translator, const struct term *term) {
    if (++translator->depth > MAX_TREE_DEPTH / 2)
        fail_at(translator->syntax->diagnostics, translator->statement,
                "statements, expressions and macros nest more than %d deep", MAX_TREE_DEPTH / 2);
    if (++translator->terms_seen > MOST_TERMS_SEEN)
        fail_at(translator->syntax->diagnostics, translator->statement,
                "the script is too large to translate");
    struct value value = evaluate_by_kind(translator, term);
    translator->depth--;
    return value;
}
