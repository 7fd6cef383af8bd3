/* Generates script text that sends a global as data (ITEM_ELEMENT), and a probe that sends all globals.
 *
 * That probe has an ordinary handler, so the plan gives it the locking or the merged deltas that an exact
 * snapshot needs. */
#include "compiler/abi/record.h"
#include "compiler/sema/sema.h"

/* Returns the text of a histogram argument. It uses the statistic's first histogram if there is one, so that
 * the statistic needs no more memory. */
static const char *histogram_call(struct arena *arena, const struct variable *global, const char *element) {
    const struct histogram *own = global->histograms.items;
    if (!global->histograms.count || !own->is_linear)
        return arena_printf(arena, ", @hist_log(%s)", element);
    return arena_printf(arena, ", @hist_linear(%s, %ld, %ld, %ld)", element, own->low, own->high, own->step);
}

const char *export_statement(const struct sema *sema, const struct variable *global, int purpose) {
    struct arena *arena = sema->arena;
    const char *keys = "";
    for (unsigned i = 0; i < global->key_count; i++)
        keys = arena_printf(arena, "%s, __key_%u_%u", keys, global->index, i);
    const char *element = *keys ? arena_printf(arena, "%s[%s]", global->name, keys + 1) : global->name;
    const char *loop = *keys ? arena_printf(arena, "foreach ([%s] in %s%s) ", keys + 1, global->name,
                                            purpose == ELEMENT_UNREAD ? "-" : "")
                             : "";
    const char *call =
        arena_printf(arena, "__element(%d, \"%s\", %u%s", purpose, global->name, global->key_count, keys);
    if (global->type != TYPE_STATISTIC)
        return arena_printf(arena, "%s%s, %s);", loop, call, element);

    bool needs_buckets = purpose == ELEMENT_UNREAD || sema->options->serves_metrics;
    return arena_printf(
        arena,
        "%sif (@count(%s)) %s, @count(%s), @__wrapped_sum(%s), @min(%s), @max(%s), @__carries(%s)%s) "
        "else %s, 0, 0, 0, 0, 0);",
        loop, element, call, element, element, element, element, element,
        needs_buckets ? histogram_call(arena, global, element) : "", call);
}

static bool has_prometheus_probe(const struct model *model) {
    vector_each (handler, &model->handlers)
        if (handler_event(*handler)->kind == EVENT_PROMETHEUS)
            return true;
    return false;
}

bool add_snapshot_probe(struct sema *sema) {
    struct arena *arena = sema->arena;
    if (!sema->options->is_monitored && (!sema->options->serves_metrics || has_prometheus_probe(sema->model)))
        return false;
    struct probe *probe = arena_new(arena, struct probe);
    probe->location = (struct location){sema->script->source, 0, 0};
    probe->body = node_new(arena, NODE_BLOCK, probe->location);
    vector_each (global, &sema->model->globals) {
        if (is_library_location((*global)->location) || !(*global)->has_shape || (*global)->is_per_hit)
            continue;
        struct node *sender =
            parse_statements(sema->syntax, export_statement(sema, *global, ELEMENT_SNAPSHOT));
        relocate(sender, (*global)->location); /* so that its names refer to the script's globals */
        vector_push(arena, &probe->body->list, sender);
    }
    struct probe_point *point = arena_new(arena, struct probe_point);
    point->location = probe->location;
    vector_push(arena, &point->components, (struct component){"__snapshot", NULL});
    vector_push(arena, &probe->points, point);
    add_handlers(sema, probe);
    return true;
}
