/* A global that the script writes and never reads is printed at the end, by a probe generated here. */
#include "compiler/abi/record.h"
#include "compiler/sema/sema.h"

#include <stdlib.h>

/* Returns the enum access bits of each global, over all handlers, in an array by the global's index. */
static const unsigned *all_accesses(struct arena *arena, const struct model *model) {
    unsigned *accesses = arena_array(arena, unsigned, model->globals.count + 1);
    vector_each (handler, &model->handlers)
        vector_each (use, &(*handler)->function->effects.globals)
            accesses[use->global->index] |= use->access;
    return accesses;
}

static bool is_unread(const struct variable *global, unsigned access) {
    return (access & (ACCESS_WRITE | ACCESS_ACCUMULATE)) && !(access & ACCESS_READ) &&
           !is_library_location(global->location) && !global->metric;
}

static const char *conversion_for(enum value_type type) {
    return type == TYPE_STRING ? "\\\"%s\\\"" : "%d";
}

static void write_printer(struct arena *arena, FILE *text, const struct variable *global) {
    const char *label = global->name;
    const char *element = global->name;
    const char *keys = "";
    for (unsigned i = 0; i < global->key_count; i++) {
        label = arena_printf(arena, "%s%c%s%s", label, i ? ',' : '[', conversion_for(global->keys[i].type),
                             i + 1 == global->key_count ? "]" : "");
        keys = arena_printf(arena, "%s, __key_%u_%u", keys, global->index, i);
    }
    if (global->key_count) {
        element = arena_printf(arena, "%s[%s]", global->name, keys + 1);
        fprintf(text, "foreach ([%s] in %s-) ", keys + 1, global->name);
    }
    if (global->type != TYPE_STATISTIC) {
        fprintf(text, "printf(\"%s=%s\\n\"%s, %s);\n", label, conversion_for(global->type), keys, element);
        return;
    }
    fprintf(text, "if (!@count(%s)) printf(\"%s @count=0x0\\n\"%s) else {\n", element, label, keys);
    fprintf(text, "printf(\"%s @count=%%d @min=%%d @max=%%d \"%s, @count(%s), @min(%s), @max(%s))\n", label,
            keys, element, element, element);
    fprintf(text, "if (@__carries(%s)) { print(\"@sum=overflow\"); __overflowed_%u = 1 }\n", element,
            global->index);
    fprintf(text, "else printf(\"@sum=%%d\", @__wrapped_sum(%s))\n", element);
    fprintf(text, "printf(\" @avg=%%d\\n\", @avg(%s)) }\n", element);
}

/* Makes a statement that raises an error if a statistic's sum has overflowed. These statements come last in
 * the probe, so that all globals are printed first. */
static struct node *overflow_check(struct sema *sema, const struct variable *global) {
    struct node *check = parse_statements(
        sema->syntax,
        arena_printf(sema->arena, "if (__overflowed_%u) error(\"a sum in '%s' does not fit in 64 bits\")",
                     global->index, global->name));
    relocate(check, global->location);
    return check;
}

bool print_unread_globals(struct sema *sema) {
    struct arena *arena = sema->arena;
    struct probe *probe = arena_new(arena, struct probe);
    node_list checks = {0};
    const unsigned *accesses = all_accesses(arena, sema->model);
    vector_each (global, &sema->model->globals) {
        if (!is_unread(*global, accesses[(*global)->index]))
            continue;
        char *text = NULL;
        size_t size = 0;
        FILE *stream = open_memstream(&text, &size);
        if (sema->options->format == FORMAT_JSON)
            fputs(export_statement(sema, *global, ELEMENT_UNREAD), stream);
        else
            write_printer(arena, stream, *global);
        fclose(stream);
        arena_defer(arena, free, text);
        struct node *printer = parse_statements(sema->syntax, text);
        relocate(printer, (*global)->location); /* so that its names refer to the script's globals */
        if (!probe->body)
            probe->body = node_new(arena, NODE_BLOCK, probe->location = printer->location);
        vector_push(arena, &probe->body->list, printer);
        if ((*global)->type == TYPE_STATISTIC && sema->options->format != FORMAT_JSON)
            vector_push(arena, &checks, overflow_check(sema, *global));
    }
    if (!probe->body)
        return false;
    vector_each (check, &checks)
        vector_push(arena, &probe->body->list, *check);
    struct probe_point *end = arena_new(arena, struct probe_point);
    end->location = probe->location;
    vector_push(arena, &end->components,
                (struct component){"end", node_number(arena, end->location, INT64_MAX)});
    vector_push(arena, &probe->points, end);
    add_handlers(sema, probe);
    return true;
}

bool prints_unread_globals(const struct handler *handler) {
    const struct event *event = handler_event(handler);
    return event->kind == EVENT_END && (event->sequence == INT64_MAX || event->sequence == INT64_MIN);
}
