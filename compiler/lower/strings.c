/* Lowers expressions that make or compare text. A chain of . and sprintf appends to one buffer. */
#include "compiler/lower/lowering.h"
#include "compiler/syntax/limits.h"
#include "compiler/text/regex.h"

#include <string.h>

unsigned bound_of(const struct node *node) {
    return node->meaning->bound;
}

static bool is_stable_call(const struct node *node) {
    return builtin_of(node) == BUILTIN_ROUTINE && (routines[node->meaning->routine].flags & ROUTINE_STABLE);
}

/* For a call of a function that is just `return expression`, this returns that expression. Any other node is
 * returned as it is. */
static const struct node *see_through(const struct node *node) {
    while (node->kind == NODE_CALL && node->meaning->function && sole_result(node->meaning->function))
        node = sole_result(node->meaning->function);
    return node;
}

bool makes_text(const struct node *node) {
    if (node->type != TYPE_STRING)
        return false;
    node = see_through(node);
    return node->kind == NODE_BINARY || builtin_of(node) == BUILTIN_SPRINT ||
           (builtin_of(node) == BUILTIN_ROUTINE && !is_stable_call(node));
}

bool is_lasting_text(const struct node *node) {
    node = see_through(node);
    if (node->kind == NODE_CONDITIONAL)
        return is_lasting_text(node->then) && is_lasting_text(node->otherwise);
    return (node->kind == NODE_STRING || builtin_of(node) == BUILTIN_SITE_STRING || is_stable_call(node));
}

struct operand lower_literal(struct lowering *lowering, const char *text) {
    if (strlen(text) <= string_limit(lowering))
        return literal(lowering, text);
    RUN(lowering, count_loss, constant(LOSS_CUT_STRING));
    return literal(lowering, arena_strndup(lowering->arena, text, string_limit(lowering)));
}

static void append_choice(struct lowering *lowering, const struct node *node, struct operand sink) {
    struct block *arms[] = {new_block(lowering), new_block(lowering)};
    struct block *done = new_block(lowering);
    lower_condition(lowering, node->condition, arms[0], arms[1]);
    lowering->activation->branch_depth++;
    for (int i = 0; i < 2; i++)
        if (continue_at(lowering, arms[i])) {
            append_text(lowering, i ? node->otherwise : node->then, sink);
            jump(lowering, done);
        }
    lowering->activation->branch_depth--;
    continue_at(lowering, done);
}

static void append_or_else(struct lowering *lowering, const struct node *call, struct operand sink) {
    struct catcher outer = lowering->catcher;
    struct block *fallback = new_block(lowering);
    struct block *done = new_block(lowering);
    struct operand string = sink.kind == OPERAND_REGISTER
                                ? compute(lowering, AND, sink, constant(UINT32_MAX))
                                : (struct operand){.kind = sink.kind, .value = SINK_REF(sink.value)};
    struct operand length = load(lowering, string, offsetof(struct string, length));
    lowering->catcher = (struct catcher){fallback, true};
    lowering->activation->branch_depth++;
    append_text(lowering, call->list.items[0], sink);
    jump(lowering, done);
    lowering->catcher = outer;
    if (continue_at(lowering, fallback)) {
        RUN(lowering, string_shorten, sink, length);
        append_text(lowering, call->list.items[1], sink);
    }
    lowering->activation->branch_depth--;
    continue_at(lowering, done);
}

bool returns_into_sink(struct lowering *lowering, const struct node *node) {
    const struct function *function = node->kind == NODE_CALL ? node->meaning->function : NULL;
    return function &&
           (makes_text(node) || (!lowering->plan->options->unoptimized && is_inlined(lowering, function)));
}

void append_text(struct lowering *lowering, const struct node *node, struct operand sink) {
    bool optimizes = !lowering->plan->options->unoptimized;
    if (!lowering->block)
        return;
    if (returns_into_sink(lowering, node)) {
        lower_call(lowering, node, sink);
    } else if (optimizes && node->kind == NODE_CONDITIONAL) {
        append_choice(lowering, node, sink);
    } else if (optimizes && builtin_of(node) == BUILTIN_OR_ELSE) {
        append_or_else(lowering, node, sink);
    } else if (!makes_text(node)) {
        struct operand text = lower_value(lowering, node);
        if (!text.literal || *text.literal)
            RUN(lowering, string_append, sink, text);
    } else if (node->kind == NODE_BINARY) {
        append_text(lowering, node->left, sink);
        append_text(lowering, node->right, sink);
    } else if (node->meaning->builtin == BUILTIN_SPRINT) {
        append_formatted(lowering, node, sink);
    } else {
        lower_routine(lowering, node, sink);
    }
}

struct operand fill_buffer(struct lowering *lowering, struct buffer buffer, const struct node *node) {
    size_t top = lowering->buffers_top;
    struct operand ref = buffer_ref(lowering, buffer);
    store(lowering, ref, offsetof(struct string, length), constant(0));
    append_text(lowering, node, sink_at(lowering, ref, buffer.capacity));
    lowering->buffers_top = top;
    return ref;
}

struct operand lower_new_text(struct lowering *lowering, const struct node *node) {
    return fill_buffer(lowering, new_string_buffer(lowering, bound_of(node)), node);
}

struct operand copy_text(struct lowering *lowering, struct buffer buffer, struct operand text) {
    struct operand ref = buffer_ref(lowering, buffer);
    RUN(lowering, string_assign, sink_at(lowering, ref, buffer.capacity), text);
    return ref;
}

/* Gives 0 if the text equals a short literal. It compares the length and the few words of text inline,
 * without a routine. */
static struct operand differs_from_literal(struct lowering *lowering, struct operand text,
                                           const char *wanted) {
    size_t length = strlen(wanted);
    const word *words = (const word *)make_string(lowering->arena, wanted, length);
    struct operand difference = constant(0);
    for (size_t i = 0; i <= (length + sizeof(word) - 1) / sizeof(word); i++)
        difference = compute(
            lowering, OR,
            compute(lowering, XOR, load(lowering, text, i * sizeof(word)), constant((int64_t)words[i])),
            difference);
    return difference;
}

struct operand compare_text(struct lowering *lowering, enum operation comparison, struct operand a,
                            struct operand b) {
    enum {
        LONGEST_INLINE = 24
    };
    if (a.literal && b.literal)
        return constant(strcmp(a.literal, b.literal));
    if (comparison != EQUAL && comparison != NOT_EQUAL)
        return ASK(lowering, string_compare, a, b);
    const char *wanted = a.literal ? a.literal : b.literal;
    if (wanted && strlen(wanted) <= LONGEST_INLINE)
        return differs_from_literal(lowering, a.literal ? b : a, wanted);
    return compute(lowering, XOR, ASK(lowering, string_equal, a, b), constant(1));
}

struct operand shared_constant(struct lowering *lowering, const char *key, const void *bytes, size_t size) {
    word *ref = dictionary_get(&lowering->plan->tables, key);
    if (!ref && bytes) {
        ref = arena_new(lowering->arena, word);
        *ref = heap_add_data(&lowering->plan->heap, bytes, size);
        dictionary_put(lowering->arena, &lowering->plan->tables, key, ref);
    }
    return ref ? constant((int64_t)*ref) : (struct operand){0};
}

struct operand lower_match(struct lowering *lowering, const struct node *node) {
    bool captures =
        (lowering->source->function->effects.traits & TRAIT_READS_GROUPS) && !is_built_in(node->location);
    const char *key = arena_printf(lowering->arena, "regex %d %s", captures, node->right->text);
    struct operand regex = shared_constant(lowering, key, NULL, 0);
    if (!regex.kind) {
        struct blob table = {0};
        const char *why = compile_regex(lowering->arena, node->right->text, captures, &table);
        if (why)
            refuse(lowering, node->right->location, why);
        if ((lowering->plan->regex_bytes += table.size) > MAX_REGEX_BYTES)
            refuse(lowering, node->right->location,
                   arena_printf(lowering->arena,
                                "the script's patterns need tables larger than the limit of %d MiB",
                                MAX_REGEX_BYTES >> 20));
        regex = shared_constant(lowering, key, table.bytes, table.size);
    }
    struct operand subject = lower_value(lowering, node->left);
    return captures ? ASK(lowering, regex_capture, subject, regex)
                    : ASK(lowering, regex_match, subject, regex);
}
