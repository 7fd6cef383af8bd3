/* Binds the @operators. */
#include "compiler/base/spelling.h"
#include "compiler/sema/remedies.h"

#include <string.h>

struct at_operator {
    const char *name;
    size_t least_arguments, most_arguments;
    struct node *(*bind)(struct binder *binder, struct node *node);
    enum builtin builtin;
};

static const struct at_operator *find_operator(const char *name);

void note_extractor(struct variable *statistic, enum builtin extractor) {
    statistic->needs_extremes |= extractor == BUILTIN_MIN || extractor == BUILTIN_MAX ||
                                 extractor == BUILTIN_VARIANCE || extractor == BUILTIN_PERCENTILE;
    statistic->needs_sum |= extractor == BUILTIN_SUM || extractor == BUILTIN_WRAPPED_SUM ||
                            extractor == BUILTIN_AVG || extractor == BUILTIN_VARIANCE;
    statistic->needs_variance |= extractor == BUILTIN_VARIANCE;
}

static struct node *bind_extractor(struct binder *binder, struct node *node) {
    struct sema *sema = binder->sema;
    struct node *statistic = node->list.items[0];
    if (statistic->kind != NODE_NAME && !is_array_element(binder, statistic))
        sema_fail(sema, statistic->location, NULL,
                  "@%s needs a global, or an element of one, that <<< adds to", node->text);
    node->list.items[0] = bind_lvalue(binder, statistic);
    struct variable *variable = variable_of(node->list.items[0]);
    if (!variable->declaration)
        sema_fail(sema, statistic->location,
                  arena_printf(sema->arena, "declare it with 'global %s'", variable->name),
                  "only globals can hold statistics");
    meaning_of(sema->arena, node)->builtin = find_operator(node->text)->builtin;
    for (size_t i = 1; i < node->list.count; i++) {
        node->list.items[i] = bind_expression(binder, node->list.items[i]);
        if (node->meaning->builtin == BUILTIN_PERCENTILE)
            node->meaning->percentile = bind_percentage(sema, variable, node->list.items[i]);
        else if (node->list.items[i]->kind != NODE_NUMBER)
            sema_fail(sema, node->list.items[i]->location, NULL, "@%s needs a number literal here",
                      node->text);
    }
    note_extractor(variable, node->meaning->builtin);
    node->kind = NODE_CALL;
    node->text = arena_printf(sema->arena, "@%s", node->text);
    return node;
}

static struct node *refuse_histogram(struct binder *binder, struct node *node) {
    sema_fail(binder->sema, node->location, "write print(@hist_log(NAME))",
              "a histogram can only be printed with print or println, indexed, or iterated with foreach");
}

static struct node *bind_defined(struct binder *binder, struct node *node) {
    struct binder outer = *binder;
    binder->probing = true;
    binder->missing = false;
    bind_cvalue(binder, node_clone(binder->sema->arena, node->list.items[0]));
    bool defined = !binder->missing;
    binder->probing = outer.probing;
    binder->missing = outer.missing;
    return node_number(binder->sema->arena, node->location, defined);
}

struct node *choose_defined(struct binder *binder, struct node *node) {
    if (node->kind != NODE_AT || strcmp(node->text, "choose_defined") != 0 || node->list.count != 2)
        return node;
    return choose_defined(binder, node->list.items[bind_defined(binder, node)->number ? 0 : 1]);
}

static struct node *bind_choose_defined(struct binder *binder, struct node *node) {
    return bind_expression(binder, choose_defined(binder, node));
}

static struct node *bind_entry_operator(struct binder *binder, struct node *node) {
    return bind_entry(binder, node->list.items[0], node->location);
}

static struct node *bind_probewrite(struct binder *binder, struct node *node) {
    const struct node *variable = node->list.items[0];
    if (variable->kind != NODE_NAME && variable->kind != NODE_TARGET_VARIABLE)
        sema_fail(binder->sema, variable->location, NULL, "@probewrite needs the name of a variable");
    return node_number(binder->sema->arena, node->location, assigns_to(binder->probe_body, variable));
}

static struct node *bind_dereference(struct binder *binder, struct node *node) {
    struct node *size = bind_expression(binder, node->list.items[0]);
    if (size->kind != NODE_NUMBER || size->number < 1 || size->number > 8 ||
        (size->number & (size->number - 1)))
        sema_fail(binder->sema, size->location, NULL, "@%s reads 1, 2, 4 or 8 bytes", node->text);
    return intrinsic_call(binder, node->text[0] == 'k' ? "__read_kernel" : "__read_user", node->location,
                          bind_expression(binder, node->list.items[1]), size);
}

/* @kregister(n) and @uregister(n) are the library functions __at_kregister(n) and __at_uregister(n). */
static struct node *bind_through_library(struct binder *binder, struct node *node) {
    node->kind = NODE_CALL;
    node->is_built_in = true;
    node->text = arena_printf(binder->sema->arena, "__at_%s", node->text);
    return bind_call(binder, node);
}

static const struct at_operator operators[] = {
    {"avg", 1, 1, bind_extractor, BUILTIN_AVG},
    {"cast", 2, 3, bind_target_expression, BUILTIN_NONE},
    {"choose_defined", 2, 2, bind_choose_defined, BUILTIN_NONE},
    {"const", 1, 1, bind_const, BUILTIN_NONE},
    {"count", 1, 1, bind_extractor, BUILTIN_COUNT},
    {"defined", 1, 1, bind_defined, BUILTIN_NONE},
    {"entry", 1, 1, bind_entry_operator, BUILTIN_NONE},
    {"errno", 0, 0, bind_errno, BUILTIN_NONE},
    {"hist_linear", 4, 4, refuse_histogram, BUILTIN_HISTOGRAM},
    {"hist_log", 1, 1, refuse_histogram, BUILTIN_HISTOGRAM},
    {"kderef", 2, 2, bind_dereference, BUILTIN_NONE},
    {"kregister", 1, 1, bind_through_library, BUILTIN_NONE},
    {"max", 1, 1, bind_extractor, BUILTIN_MAX},
    {"metric", 3, 3 + MAX_KEYS, bind_metric, BUILTIN_NONE},
    {"min", 1, 1, bind_extractor, BUILTIN_MIN},
    {"percentile", 2, 2, bind_extractor, BUILTIN_PERCENTILE},
    {"perf", 1, 1, bind_counter, BUILTIN_NONE},
    {"probewrite", 1, 1, bind_probewrite, BUILTIN_NONE},
    {"sum", 1, 1, bind_extractor, BUILTIN_SUM},
    {"__wrapped_sum", 1, 1, bind_extractor, BUILTIN_WRAPPED_SUM},
    {"__carries", 1, 1, bind_extractor, BUILTIN_CARRIES},
    {"__sketch_pages", 1, 1, bind_extractor, BUILTIN_SKETCH_PAGES},
    {"uderef", 2, 2, bind_dereference, BUILTIN_NONE},
    {"uregister", 1, 1, bind_through_library, BUILTIN_NONE},
    {"var", 1, 2, bind_target_expression, BUILTIN_NONE},
    {"variance", 1, 2, bind_extractor, BUILTIN_VARIANCE},
};

static const struct at_operator *find_operator(const char *name) {
    for (size_t i = 0; i < COUNT_OF(operators); i++)
        if (strcmp(operators[i].name, name) == 0)
            return &operators[i];
    return NULL;
}

void check_operator(struct sema *sema, const struct node *node) {
    const struct at_operator *found = find_operator(node->text);
    if (!found) {
        struct near_matches near = {.wanted = arena_printf(sema->arena, "@%s", node->text)};
        string_list macros = library_names(sema->syntax->library, LIBRARY_MACRO);
        for (size_t i = 0; i < COUNT_OF(operators) + macros.count; i++)
            near_matches_offer(&near,
                               arena_printf(sema->arena, "@%s",
                                            i < COUNT_OF(operators) ? operators[i].name
                                                                    : macros.items[i - COUNT_OF(operators)]));
        const char *remedy = remedy_for_operator(node);
        sema_fail(sema, node->location, remedy ? remedy : near_matches_hint(sema->arena, &near),
                  "there is no operator or macro @%s", node->text);
    }
    size_t least = found->least_arguments;
    if (node->list.count >= least && node->list.count <= found->most_arguments)
        return;
    if (least == found->most_arguments)
        sema_fail(sema, node->location, remedy_for_operator(node), "@%s takes %zu argument%s, not %zu",
                  node->text, least, least == 1 ? "" : "s", node->list.count);
    sema_fail(sema, node->location, NULL, "@%s takes %zu %s %zu arguments, not %zu", node->text, least,
              found->most_arguments == least + 1 ? "or" : "to", found->most_arguments, node->list.count);
}

const char *literal_argument(struct binder *binder, const struct node *node, size_t index) {
    if (index >= node->list.count)
        return NULL;
    const struct node *argument = bind_expression(binder, node->list.items[index]);
    if (argument->kind != NODE_STRING)
        sema_fail(binder->sema, argument->location,
                  argument->kind == NODE_NAME ? "put the name in double quotes" : NULL,
                  "@%s needs a string literal here", node->text);
    return argument->text;
}

struct node *bind_operator(struct binder *binder, struct node *node) {
    check_operator(binder->sema, node);
    return find_operator(node->text)->bind(binder, node);
}

enum builtin extractor_named(const char *name) {
    const struct at_operator *found = find_operator(name);
    return found && found->bind == bind_extractor ? found->builtin : BUILTIN_NONE;
}

bool names_histogram(const struct node *node) {
    const struct at_operator *found = node->kind == NODE_AT ? find_operator(node->text) : NULL;
    return found && found->builtin == BUILTIN_HISTOGRAM;
}

static struct histogram linear_histogram(struct sema *sema, const struct node *node) {
    struct histogram histogram = {.is_linear = true,
                                  .low = node->list.items[1]->number,
                                  .high = node->list.items[2]->number,
                                  .step = node->list.items[3]->number};
    if (histogram.step <= 0 || histogram.high < histogram.low)
        sema_fail(sema, node->location, NULL,
                  "a linear histogram needs a positive interval, and a start that is not above its end");
    word steps = ((word)histogram.high - (word)histogram.low) / (word)histogram.step;
    if (steps > MAX_LINEAR_BUCKETS - 3)
        sema_fail(sema, node->location, NULL, "a linear histogram has at most %d buckets",
                  MAX_LINEAR_BUCKETS);
    histogram.bucket_count = (unsigned)steps + 3;
    return histogram;
}

struct node *bind_histogram(struct binder *binder, struct node *node) {
    check_operator(binder->sema, node);
    node = bind_extractor(binder, node);
    struct histogram wanted = node->list.count > 1 ? linear_histogram(binder->sema, node)
                                                   : (struct histogram){.bucket_count = LOG_BUCKETS};
    struct variable *variable = variable_of(node->list.items[0]);
    vector_each (known, &variable->histograms) {
        if (known->low == wanted.low && known->high == wanted.high && known->step == wanted.step)
            return node;
        node->meaning->histogram++;
    }
    vector_push(binder->sema->arena, &variable->histograms, wanted);
    return node;
}
