/* The probes that mark the start and the end of a session: begin, end, error and never. */
#include "compiler/probes/registry.h"

#include <string.h>

static const char *const lifetime_patterns[] = {
    "begin", "begin(N)", "end", "end(N)", "error", "error(N)", "never", NULL,
};

static void resolve_lifetime(struct probe_context *context, struct resolution *resolution) {
    static const enum event_kind kinds[] = {EVENT_BEGIN, EVENT_END, EVENT_ERROR, EVENT_NEVER};
    const struct component *component = &resolution->point->components.items[0];
    int64_t sequence = component->argument ? component->argument->number : 0;
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (strcmp(component->name, event_traits[kinds[i]].name) == 0)
            add_site(context, resolution, &lifetime_provider, NULL,
                     (struct event){.kind = kinds[i], .sequence = sequence});
}

const struct provider lifetime_provider = {
    .patterns = lifetime_patterns,
    .resolve = resolve_lifetime,
};
