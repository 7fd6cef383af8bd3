/* Generates script text that sends a global as data (ITEM_ELEMENT), and the probes that send or reset all
 * globals.
 *
 * Those probes have ordinary handlers, so the plan gives them the locking or the merged deltas that an exact
 * snapshot needs. */
#include "compiler/abi/record.h"
#include "compiler/abi/sketch.h"
#include "compiler/sema/sema.h"

#include <string.h>

/* Returns the text of a histogram argument. It uses the statistic's first histogram if there is one, so that
 * the statistic needs no more memory. */
static const char *histogram_call(struct arena *arena, const struct variable *global, const char *element) {
    const struct histogram *own = global->histograms.items;
    if (!global->histograms.count || !own->is_linear)
        return arena_printf(arena, ", @hist_log(%s)", element);
    return arena_printf(arena, ", @hist_linear(%s, %ld, %ld, %ld)", element, own->low, own->high, own->step);
}

/* Returns the text of the arguments that enum element_field describes for a statistic with percentiles. */
static const char *percentile_arguments(struct arena *arena, const struct variable *global,
                                        const char *element, int purpose) {
    if (!global->percentiles.count)
        return "";
    const char *text =
        purpose == ELEMENT_UNREAD ? arena_printf(arena, ", @__sketch_pages(%s)", element) : ", 0";
    vector_each (asked, &global->percentiles)
        text = arena_printf(arena, "%s, %ld, @percentile(%s, \"%ld.%0*ld\")", text, asked->share, element,
                            asked->share / SHARE_OF_ONE_PERCENT, SHARE_DECIMALS,
                            asked->share % SHARE_OF_ONE_PERCENT);
    return text;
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

    bool needs_buckets =
        purpose == ELEMENT_UNREAD ? !global->percentiles.count : sema->options->serves_metrics;
    return arena_printf(
        arena,
        "%sif (@count(%s)) %s, @count(%s), @__wrapped_sum(%s), @min(%s), @max(%s), @__carries(%s)%s%s) "
        "else %s, 0, 0, 0, 0, 0);",
        loop, element, call, element, element, element, element, element,
        percentile_arguments(arena, global, element, purpose),
        needs_buckets ? histogram_call(arena, global, element) : "", call);
}

bool has_prometheus_handler(const struct model *model) {
    vector_each (handler, &model->handlers)
        if (handler_event(*handler)->kind == EVENT_PROMETHEUS)
            return true;
    return false;
}

/* A private global that starts with two underscores is bookkeeping, as in a translated script. */
static bool is_of_script(const struct variable *global) {
    bool is_helper = global->declaration->is_private && strncmp(global->name, "__", 2) == 0;
    return !is_library_location(global->location) && !is_helper && global->has_shape && !global->is_per_hit;
}

static struct probe *new_probe(struct sema *sema, const char *name, struct node *argument) {
    struct arena *arena = sema->arena;
    struct probe *probe = arena_new(arena, struct probe);
    probe->location = (struct location){sema->script->source, 0, 0};
    probe->body = node_new(arena, NODE_BLOCK, probe->location);
    struct probe_point *point = arena_new(arena, struct probe_point);
    point->location = probe->location;
    vector_push(arena, &point->components, (struct component){name, argument});
    vector_push(arena, &probe->points, point);
    return probe;
}

static void add_statement(struct sema *sema, struct probe *probe, const struct variable *global,
                          const char *text) {
    struct node *statement = parse_statements(sema->syntax, text);
    relocate(statement, global->location); /* so that its names refer to the script's globals */
    vector_push(sema->arena, &probe->body->list, statement);
}

static bool is_in_snapshot(const struct sema *sema, const struct variable *global) {
    if (global->metric && sema->options->serves_metrics)
        return global->has_shape;
    return is_of_script(global) && (sema->options->is_monitored || !sema->model->metrics.count);
}

bool add_snapshot_probe(struct sema *sema) {
    if (!sema->options->is_monitored &&
        (!sema->options->serves_metrics || has_prometheus_handler(sema->model)))
        return false;
    struct probe *probe = new_probe(sema, "__snapshot", NULL);
    vector_each (global, &sema->model->globals)
        if (is_in_snapshot(sema, *global))
            add_statement(sema, probe, *global, export_statement(sema, *global, ELEMENT_SNAPSHOT));
    add_handlers(sema, probe);
    return true;
}

/* Returns the enum access bits of a global, over the handlers of one kind of event or of all others. */
static unsigned access_by(const struct model *model, const struct variable *global, enum event_kind kind,
                          bool is_of_kind) {
    unsigned access = 0;
    vector_each (handler, &model->handlers)
        if ((handler_event(*handler)->kind == kind) == is_of_kind)
            access |= access_to(&(*handler)->function->effects, global);
    return access;
}

static bool is_deleted_at_end(const struct model *model, const struct variable *global) {
    return access_by(model, global, EVENT_END, true) & ACCESS_DELETE;
}

/* A global that nothing changes before the end is left out, so that it remains a constant. */
void add_reset_probe(struct sema *sema) {
    if (!sema->options->has_monitor_keys)
        return;
    struct arena *arena = sema->arena;
    struct probe *probe = new_probe(sema, "__reset", NULL);
    vector_each (item, &sema->model->globals) {
        const struct variable *global = *item;
        if (!is_of_script(global) || !(access_by(sema->model, global, EVENT_END, false) & ACCESS_CHANGE))
            continue;
        add_statement(sema, probe, global,
                      arena_printf(arena, global->initial ? "%s = 0" : "delete %s", global->name));
        if (global->initial) {
            struct node *assignment = vector_last(&probe->body->list)->list.items[0]->left;
            assignment->right = node_clone(arena, global->initial);
        }
    }
    add_handlers(sema, probe);
}

static bool add_percentile_probe(struct sema *sema, bool comes_first) {
    struct node *sequence = node_number(sema->arena, (struct location){sema->script->source, 0, 0},
                                        comes_first ? INT64_MIN : INT64_MAX);
    struct probe *probe = new_probe(sema, "end", sequence);
    vector_each (global, &sema->model->globals)
        if (is_of_script(*global) && (*global)->percentiles.count &&
            is_deleted_at_end(sema->model, *global) == comes_first)
            add_statement(sema, probe, *global, export_statement(sema, *global, ELEMENT_UNREAD));
    if (probe->body->list.count)
        add_handlers(sema, probe);
    return probe->body->list.count;
}

/* A statistic is sent after the script's end probes, which may add to it, unless one of them deletes it. */
bool add_percentile_probes(struct sema *sema) {
    if (sema->options->format != FORMAT_JSON)
        return false;
    bool has_first = add_percentile_probe(sema, true);
    return add_percentile_probe(sema, false) || has_first;
}
