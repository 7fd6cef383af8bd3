/* Translates statements, variables and macros. */
#include "compiler/bpftrace/translator.h"

#include "compiler/syntax/limits.h"

#include <inttypes.h>
#include <string.h>

enum {
    MOST_UNROLLS = 100
};

struct scope *new_frame(struct translator *translator, const char *key) {
    struct scope *frame = arena_new(translator->arena, struct scope);
    *frame = (struct scope){.frame = frame, .key = key};
    return frame;
}

static void open_scope(struct translator *translator) {
    struct scope scope = {.outer = translator->scope, .frame = translator->scope->frame};
    translator->scope = arena_copy(translator->arena, &scope, sizeof scope);
    translator->text_bytes += sizeof scope;
}

void *look_up(const struct scope *scope, const char *name) {
    void *found = NULL;
    for (; scope && !found; scope = scope->outer)
        found = dictionary_get(&scope->names, name);
    return found;
}

static const char *outliving_key(struct translator *translator, const char *name) {
    return TEXT("%s %s", translator->scope->frame->key, name);
}

/* Older releases let a variable outlive its block. One that a script uses in that way belongs to the frame.
 */
static struct scratch_variable *declare(struct translator *translator, const char *name,
                                        const struct term *at) {
    struct arena *arena = translator->arena;
    struct scope *frame = translator->scope->frame;
    bool outlives =
        at->kind == TERM_VARIABLE && dictionary_get(&translator->outliving, outliving_key(translator, name));
    const char *key = TEXT("%s %p", frame->key, (const void *)at);
    struct scratch_variable *variable = arena_new(arena, struct scratch_variable);
    variable->name = new_name(translator, &translator->local_names, name);
    if (!(variable->slot = dictionary_get(&translator->slots, key))) {
        variable->slot =
            arena_copy(arena, &(struct slot_type){name, .type = &unknown_type}, sizeof *variable->slot);
        dictionary_put(arena, &translator->slots, key, variable->slot);
    }
    dictionary_put(arena, outlives ? &frame->names : &translator->scope->names, name, variable);
    if (at->kind == TERM_VARIABLE && !outlives)
        dictionary_put(arena, &frame->ended, name, variable);
    return variable;
}

static struct value value_in(struct translator *translator, const struct scratch_variable *variable) {
    return stored(translator, variable->slot->type, variable->name, "");
}

struct value variable_value(struct translator *translator, const struct term *term) {
    const struct scratch_variable *variable = look_up(translator->scope, term->text);
    if (variable)
        return value_in(translator, variable);
    const char *key = outliving_key(translator, term->text);
    if (dictionary_get(&translator->scope->frame->ended, term->text) &&
        !dictionary_get(&translator->outliving, key)) {
        dictionary_put(translator->arena, &translator->outliving, key, translator);
        translator->has_changed = true;
    }
    return reject(translator, term->location, "%s has not been assigned", term->text);
}

static void set_variable(struct translator *translator, const struct scratch_variable *variable,
                         struct value value, struct location location) {
    if (has_parts(variable->slot->type))
        value = loaded(translator, value, location);
    widen(translator, variable->slot, value.type, location);
    if (variable->slot->is_declared && value.type->kind == KIND_INTEGER &&
        variable->slot->type->kind == KIND_INTEGER)
        value = narrowed(translator, value, variable->slot->type);
    /* The parts may be swapped, as in $t = ($t.1, $t.0). */
    if (has_parts(value.type) && strstr(joined_leaves(translator, value), TEXT("%s__", variable->name)))
        value = saved(translator, value);
    copy_value(translator, value_in(translator, variable), value);
}

static struct element_of_map element_named(struct translator *translator, const struct term *term,
                                           bool is_used_twice) {
    return element_with_keys(translator, map_named(translator, term->text, term->location), &term->parts,
                             term->location, is_used_twice);
}

void assign(struct translator *translator, const struct term *target, struct value value) {
    const struct scratch_variable *variable =
        target->kind == TERM_VARIABLE ? look_up(translator->scope, target->text) : NULL;
    if (target->kind == TERM_VARIABLE) {
        set_variable(translator, variable ? variable : declare(translator, target->text, target), value,
                     target->location);
    } else if (target->kind == TERM_MAP) {
        value = loaded(translator, value, target->location);
        size_t start = translator->pass.lines.count;
        struct element_of_map element = element_named(translator, target, has_parts(value.type));
        line_list lines = take_lines(translator, start);
        value = lines.count || has_parts(value.type) ? saved(translator, value) : value;
        add_lines(translator, lines);
        write_element(translator, element, value, target->location);
    } else if (target->kind != TERM_NAME || strcmp(target->text, "_") != 0) {
        reject(translator, target->location, "only a variable or a map can be assigned");
    }
}

/* Translates `target op= amount`. Returns the value from before or after it, if `term` is used as a value. */
static struct value update(struct translator *translator, const struct term *term, struct value amount,
                           bool is_used) {
    const struct term *target = PART(term, 0);
    bool only_adds = !is_used && (term->op == OP_ADD || term->op == OP_SUBTRACT);
    struct element_of_map element = {0};
    if (target->kind == TERM_MAP)
        element = element_named(translator, target, !only_adds);
    if (element.map && only_adds) {
        add_to_element(translator, element, term->op, amount, term->location);
        return no_value;
    }
    struct value before =
        element.map ? read_element(translator, element, target->location) : operand(translator, target);
    before = is_used && term->number ? saved(translator, before) : before;
    struct value after = apply_operator(translator, term->op, before, amount, term->location);
    after = is_used && !term->number ? saved(translator, after) : after;
    const struct scratch_variable *variable =
        target->kind == TERM_VARIABLE ? look_up(translator->scope, target->text) : NULL;
    if (variable && variable->slot->is_declared && before.type->kind == KIND_INTEGER)
        after = narrowed(translator, after, before.type);
    if (element.map)
        write_element(translator, element, after, target->location);
    else
        assign(translator, target, after);
    return term->number ? before : after;
}

static void translate_let(struct translator *translator, const struct term *term) {
    struct value value = PART(term, 1) ? operand(translator, PART(term, 1)) : no_value;
    const struct type *type = PART(term, 0) ? type_named(translator, PART(term, 0), 0) : NULL;
    if (look_up(translator->scope, term->text))
        reject(translator, term->location, "%s is declared already", term->text);
    struct scratch_variable *variable = declare(translator, term->text, term);
    if (type && type->kind <= KIND_BOOLEAN)
        *variable->slot = (struct slot_type){term->text, type, type->kind != KIND_UNKNOWN};
    else if (type && type->kind != KIND_OBJECT)
        widen(translator, variable->slot, type, term->location);
    set_variable(translator, variable, PART(term, 1) ? value : zero_of(translator, variable->slot->type),
                 term->location);
}

static struct value evaluate_as(struct translator *translator, const struct term *term, bool is_used) {
    struct location outer = translator->statement;
    if (!is_used && !is_library_location(term->location))
        translator->statement = term->location;
    translator->discarded = is_used ? NULL : term;
    struct value value = value_of_term(translator, term);
    translator->statement = outer;
    return is_used ? as_string_if_text(translator, value) : no_value;
}

void perform(struct translator *translator, const struct term *term) {
    evaluate_as(translator, term, false);
}

static struct value translate_block(struct translator *translator, const struct term *block, bool is_used) {
    struct value value = no_value;
    open_scope(translator);
    for (size_t i = 0; i < block->parts.count; i++)
        value =
            evaluate_as(translator, PART(block, i), is_used && block->number && i + 1 == block->parts.count);
    translator->scope = translator->scope->outer;
    return value;
}

struct branch {
    line_list lines;
    struct value value;
};

static struct branch translate_branch(struct translator *translator, const struct term *term, bool is_used) {
    size_t start = translator->pass.lines.count;
    struct value value = term ? evaluate_as(translator, term, is_used) : no_value;
    return (struct branch){take_lines(translator, start), value};
}

static void add_branch(struct translator *translator, struct branch branch, struct value result) {
    add_lines(translator, branch.lines);
    if (result.type->kind != KIND_NONE)
        copy_value(translator, result, branch.value);
}

/* For both an if and a ?:. */
static struct value translate_choice(struct translator *translator, const struct term *term, bool is_used) {
    const struct term *test = PART(term, 0);
    struct value tested = operand(translator, test);
    if (!PART(term, 1)) /* a ?: b gives a itself */
        tested = pinned(translator, tested);
    struct value condition = tested;
    if (tested.type->kind == KIND_STRING)
        condition =
            apply_operator(translator, OP_NOT_EQUAL, tested, literal_string(translator, ""), test->location);
    condition = expect_number(translator, condition, test->location);
    if (test->kind == TERM_UNARY && test->op == OP_NONE && PART(term, 1)) {
        const struct term *taken = PART(term, condition.number ? 1 : 2);
        return taken ? evaluate_as(translator, taken, is_used) : no_value;
    }
    struct branch then = translate_branch(translator, PART(term, 1), is_used);
    struct branch otherwise = translate_branch(translator, PART(term, 2), is_used);
    then.value = is_used && !PART(term, 1) ? tested : then.value;
    const struct type *type =
        PART(term, 2) ? common_type(translator, then.value.type, otherwise.value.type) : &none_type;
    if (!type)
        return reject(translator, term->location, "one branch gives %s, and the other %s",
                      type_name(translator, then.value.type), type_name(translator, otherwise.value.type));
    if (condition.is_constant) {
        struct branch taken = condition.number ? then : otherwise;
        add_lines(translator, taken.lines);
        taken.value.type = has_parts(type) || has_parts(taken.value.type) ? taken.value.type : type;
        return taken.value;
    }
    if (!then.lines.count && !otherwise.lines.count && then.value.text && otherwise.value.text &&
        type->kind != KIND_NONE)
        return typed(type, TEXT("(%s ? %s : %s)", condition.text, then.value.text, otherwise.value.text));
    struct value result =
        type->kind == KIND_NONE
            ? no_value
            : stored(translator, type, new_name(translator, &translator->local_names, "value"), "");
    LINE("if (%s) {", condition.text);
    add_branch(translator, then, result);
    if (PART(term, 2)) {
        add_line(translator, "} else {");
        add_branch(translator, otherwise, result);
    }
    add_line(translator, "}");
    return result;
}

static void translate_loop_body(struct translator *translator, const struct term *body) {
    translator->pass.has_loop = true;
    translator->loops++;
    perform(translator, body);
    translator->loops--;
    add_line(translator, "}");
}

static void translate_while(struct translator *translator, const struct term *term) {
    struct branch test = translate_branch(translator, PART(term, 0), true);
    const char *condition = expect_number(translator, test.value, PART(term, 0)->location).text;
    LINE("while (%s) {", test.lines.count ? "1" : condition);
    add_lines(translator, test.lines);
    if (test.lines.count)
        LINE("if (!%s) break;", condition);
    translate_loop_body(translator, PART(term, 1));
}

/* The body may change its variable, so the loop counts in another. */
static void loop_over_range(struct translator *translator, const struct term *term,
                            struct scratch_variable *variable) {
    value_list range = operands(translator, &(term_list){term->parts.items, 2, 2}, 0);
    struct value from = expect_number(translator, range.items[0], PART(term, 0)->location);
    struct value to = saved(translator, expect_number(translator, range.items[1], PART(term, 1)->location));
    const struct type *type = common_type(translator, from.type, to.type);
    const char *counter = TEXT("%s__next", variable->name);
    LINE("for (%s = %s; %s < %s; %s++) {", counter, from.text, counter, to.text, counter);
    set_variable(translator, variable, typed(type ? type : &int64_type, counter), term->location);
    translate_loop_body(translator, PART(term, 2));
}

/* A foreach must not change its array, so whether it needs a copy of the keys is known only after the body.
 */
static void loop_over_map(struct translator *translator, const struct term *term,
                          struct scratch_variable *variable) {
    struct map *map = whole_map(translator, PART(term, 0));
    if (!map || !map->has_keys) {
        reject(translator, PART(term, 0)->location, "for needs a range, or a map with keys");
        return;
    }
    struct element_of_map element;
    struct value key = new_key(translator, map, &element);
    size_t start = translator->pass.lines.count;
    unsigned changes = map->changes;
    value_list pair = {0};
    vector_push(translator->arena, &pair, key);
    vector_push(translator->arena, &pair, read_element(translator, element, term->location));
    set_variable(translator, variable, composite(translator, KIND_TUPLE, pair, NULL), term->location);
    translate_loop_body(translator, PART(term, 2));
    line_list body = take_lines(translator, start);
    open_walk(translator, map, key, map->changes == changes ? WALK_ANY : WALK_COPY);
    if (map->changes != changes)
        LINE("if (!%s) continue;", element_exists(translator, element));
    add_lines(translator, body);
}

static void translate_for(struct translator *translator, const struct term *term) {
    open_scope(translator);
    (PART(term, 1) ? loop_over_range : loop_over_map)(translator, term,
                                                      declare(translator, term->text, term));
    translator->scope = translator->scope->outer;
}

static void translate_unroll(struct translator *translator, const struct term *term) {
    int64_t count = constant_number(translator, PART(term, 0));
    if (count < 1 || count > MOST_UNROLLS)
        reject(translator, PART(term, 0)->location, "unroll takes a number from 1 to %d", MOST_UNROLLS);
    for (int64_t i = 0; i < count && count <= MOST_UNROLLS; i++)
        perform(translator, PART(term, 1));
}

static void translate_assignment(struct translator *translator, const struct term *term) {
    if (term->op)
        update(translator, term, operand(translator, PART(term, 1)), false);
    else if (PART(term, 0)->kind == TERM_NAME && strcmp(PART(term, 0)->text, "_") == 0)
        perform(translator, PART(term, 1));
    else if (PART(term, 0)->kind == TERM_MAP && aggregation_of(translator, PART(term, 1)))
        aggregate(translator, PART(term, 0), PART(term, 1));
    else
        assign(translator, PART(term, 0), operand(translator, PART(term, 1)));
}

struct value evaluate_statement(struct translator *translator, const struct term *term) {
    bool is_used = translator->discarded != term;
    switch (term->kind) {
    case TERM_VARIABLE:
        return variable_value(translator, term);
    case TERM_MAP: {
        bool is_statistic = map_named(translator, term->text, term->location)->aggregation >= HOLDS_MIN;
        bool has_several = has_parts(map_named(translator, term->text, term->location)->value.type);
        return read_element(translator, element_named(translator, term, is_statistic || has_several),
                            term->location);
    }
    case TERM_STEP:
        return update(translator, term, literal_number(translator, 1, false), is_used);
    case TERM_BLOCK:
        return translate_block(translator, term, is_used);
    case TERM_CHOICE:
    case TERM_IF:
        return translate_choice(translator, term, is_used);
    case TERM_WHILE:
        translate_while(translator, term);
        break;
    case TERM_UNROLL:
        translate_unroll(translator, term);
        break;
    case TERM_FOR:
        translate_for(translator, term);
        break;
    case TERM_ASSIGN:
        translate_assignment(translator, term);
        break;
    case TERM_LET:
        translate_let(translator, term);
        break;
    default:
        if (!translator->loops && strcmp(term->text, "next") != 0)
            reject(translator, term->location, "%s is outside any loop", term->text);
        LINE("%s;", term->text);
    }
    return no_value;
}

static bool suits(const struct term *macro, const struct term *call) {
    if (macro->parts.count != call->parts.count + 1)
        return false;
    for (size_t i = 0; i < call->parts.count; i++) {
        const struct term *parameter = PART(macro, i + 1), *argument = PART(call, i);
        if (parameter->kind != TERM_NAME && (argument->kind != parameter->kind || argument->parts.count))
            return false;
    }
    return true;
}

static void *binding_for(struct translator *translator, const struct term *parameter,
                         const struct term *argument) {
    if (parameter->kind == TERM_MAP)
        return map_named(translator, argument->text, argument->location);
    if (parameter->kind == TERM_NAME)
        return arena_copy(translator->arena, &(struct argument){argument, translator->scope},
                          sizeof(struct argument));
    void *variable = look_up(translator->scope, argument->text);
    return variable ? variable : declare(translator, argument->text, argument);
}

bool expand_macro(struct translator *translator, const struct term *call, struct value *result) {
    const term_list *overloads = dictionary_get(&translator->macros, call->text);
    const struct term *macro = NULL;
    for (size_t i = 0; overloads && i < overloads->count && !macro; i++)
        macro = suits(overloads->items[i], call) ? overloads->items[i] : NULL;
    if (!macro && overloads && !(*result = call_built_in(translator, call)).type)
        *result = reject(translator, call->location,
                         "these arguments do not suit the parameters of the macro %s", call->text);
    if (!macro)
        return overloads;

    struct scope *caller = translator->scope;
    if (++translator->macro_depth > MAX_MACRO_DEPTH)
        fail_at(translator->syntax->diagnostics, call->location,
                "macros nest more than %d deep at this use of %s", MAX_MACRO_DEPTH, call->text);
    struct scope *frame =
        new_frame(translator, TEXT("%s/%" PRIx32, caller->frame->key, call->location.offset));
    for (size_t i = 0; i < call->parts.count; i++)
        dictionary_put(translator->arena, &frame->names, PART(macro, i + 1)->text,
                       binding_for(translator, PART(macro, i + 1), PART(call, i)));
    translator->scope = frame;
    *result = evaluate_as(translator, PART(macro, 0), translator->discarded != call);
    translator->scope = caller;
    translator->macro_depth--;
    return true;
}
