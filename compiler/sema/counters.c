/* Joins each @perf("name") to the probe point perf.*.counter("name"), which may come later in the script. */
#include "compiler/abi/counters.h"
#include "compiler/sema/sema.h"

#include <string.h>

/* Returns the number of the counter with this name. For a name that no @perf has used yet, that is the next
 * free number. */
static size_t number_of(const struct sema *sema, const char *name) {
    size_t number = 0;
    while (number < sema->counters.count && strcmp(sema->counters.items[number]->text, name) != 0)
        number++;
    return number;
}

struct node *bind_counter(struct binder *binder, struct node *node) {
    struct sema *sema = binder->sema;
    const char *name = literal_argument(binder, node, 0);
    size_t number = number_of(sema, name);
    if (number == MOST_COUNTERS)
        sema_fail(sema, node->location, NULL, "a script can read at most %d counters", MOST_COUNTERS);
    if (number == sema->counters.count)
        vector_push(sema->arena, &sema->counters, node_string(sema->arena, node->location, name));
    if (binder->handler)
        binder->handler->reads_counters = true;
    struct node *argument = node_number(sema->arena, node->location, (int64_t)number);
    return bind_call(binder, library_call(sema->arena, "__at_perf", node->location, argument));
}

void number_counters(struct sema *sema) {
    struct dictionary declared = {0};
    vector_each (handler, &sema->model->handlers)
        vector_each (expansion, &(*handler)->sites) {
            const struct attribute *name = site_attribute(expansion->site, "counter");
            if (!name)
                continue;
            if (dictionary_get(&declared, name->string))
                sema_fail(sema, expansion->location, NULL, "two counters are named '%s'", name->string);
            dictionary_put(sema->arena, &declared, name->string, expansion->site);
            size_t number = number_of(sema, name->string);
            expansion->site->event.perf.counter = number < sema->counters.count ? (int)number : -1;
        }
    vector_each (use, &sema->counters)
        if (!dictionary_get(&declared, (*use)->text))
            sema_fail(sema, (*use)->location,
                      arena_printf(sema->arena,
                                   "declare it, as in: probe perf.sw.page_faults.counter(\"%s\") { }",
                                   (*use)->text),
                      "there is no counter '%s'", (*use)->text);
}
