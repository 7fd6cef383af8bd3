/* @metric(global, "name", "help", "label", ...) says how --metrics exports a global. It is a declaration, and
 * does nothing when its handler runs. */
#include "compiler/sema/sema.h"

#include <ctype.h>
#include <string.h>

static const char *name_argument(struct binder *binder, const struct node *node, size_t index) {
    const char *name = literal_argument(binder, node, index);
    bool is_valid = isalpha((unsigned char)*name);
    for (const char *at = name; *at; at++)
        is_valid &= isalnum((unsigned char)*at) || *at == '_';
    if (!is_valid)
        sema_fail(binder->sema, node->list.items[index]->location, NULL,
                  "the name of a metric or a label starts with a letter, and has only letters, digits and _");
    return name;
}

static void add_label(struct binder *binder, const struct node *node, size_t index, struct metric *metric) {
    const char *label = name_argument(binder, node, index);
    bool is_taken = strcmp(label, "le") == 0 || strcmp(label, "percentile") == 0;
    vector_each (earlier, &metric->labels)
        is_taken |= strcmp(*earlier, label) == 0;
    if (is_taken)
        sema_fail(binder->sema, node->list.items[index]->location, NULL, "the label %s is in use already",
                  label);
    vector_push(binder->sema->arena, &metric->labels, label);
}

struct node *bind_metric(struct binder *binder, struct node *node) {
    struct sema *sema = binder->sema;
    struct variable *global = variable_of(bind_name(binder, node->list.items[0], -1));
    if (!global->declaration)
        sema_fail(sema, node->list.items[0]->location, NULL, "@metric needs the name of a global");
    if (global->metric && global->metric_at.offset != node->location.offset)
        sema_fail(sema, node->location, NULL, "'%s' has a @metric already", global->name);
    struct metric *metric = arena_new(sema->arena, struct metric);
    metric->global = global->name;
    metric->name = name_argument(binder, node, 1);
    metric->help = literal_argument(binder, node, 2);
    if (strpbrk(metric->help, "\\\n"))
        sema_fail(sema, node->list.items[2]->location, NULL,
                  "the help of a metric is one line, without backslashes");
    for (size_t i = 3; i < node->list.count; i++)
        add_label(binder, node, i, metric);
    global->metric = metric;
    global->metric_at = node->location;
    return node_number(sema->arena, node->location, 0);
}

void collect_metrics(struct sema *sema) {
    vector_each (item, &sema->model->globals) {
        const struct variable *global = *item;
        if (!global->metric)
            continue;
        size_t labels = global->metric->labels.count;
        if (global->has_shape && labels != global->key_count)
            sema_fail(sema, global->metric_at, NULL,
                      "'%s' has %u key%s, so its metric needs as many labels, not %zu", global->name,
                      global->key_count, global->key_count == 1 ? "" : "s", labels);
        if (global->type == TYPE_STRING)
            sema_fail(sema, global->metric_at, NULL,
                      "a metric needs numbers or statistics, and '%s' holds strings", global->name);
        if (has_prometheus_handler(sema->model) && !is_library_location(global->metric_at))
            sema_fail(sema, global->metric_at, NULL,
                      "a script has either @metric or a prometheus probe, not both");
        vector_push(sema->arena, &sema->model->metrics, global->metric);
    }
}
