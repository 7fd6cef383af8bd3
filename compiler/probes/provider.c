#include "compiler/probes/provider.h"

#include "compiler/syntax/print.h"
#include "compiler/target/kernel.h"

#include <string.h>

struct site *add_site(struct probe_context *context, struct resolution *resolution,
                      const struct provider *provider, const char *point, struct event event) {
    struct site *site = arena_new(context->arena, struct site);
    site->provider = provider;
    site->point = point ? point : probe_point_text(context->arena, resolution->point);
    site->event = event;
    vector_push(context->arena, &resolution->sites, site);
    return site;
}

void warn_of_sites_left_out(struct probe_context *context, const struct resolution *resolution) {
    if (resolution->sites.count && resolution->sites_left_out)
        report_warning(context->diagnostics, resolution->point->location,
                       "%zu of these sites %s left out; %s", resolution->sites_left_out,
                       resolution->sites_left_out == 1 ? "is" : "are", resolution->why);
}

int64_t new_note_number(struct target *target) {
    return ++*(int64_t *)target_memory(target, "handover notes", sizeof(int64_t));
}

void site_set_string(struct arena *arena, struct site *site, const char *key, const char *string) {
    vector_push(arena, &site->attributes, (struct attribute){.key = key, .string = string});
}

void site_set_number(struct arena *arena, struct site *site, const char *key, int64_t number) {
    vector_push(arena, &site->attributes, (struct attribute){.key = key, .number = number});
}

const struct attribute *site_attribute(const struct site *site, const char *key) {
    vector_each (attribute, &site->attributes)
        if (strcmp(attribute->key, key) == 0) {
            if (attribute->compute)
                attribute->compute(site, attribute);
            attribute->compute = NULL;
            return attribute;
        }
    return NULL;
}

const struct component *point_component(const struct probe_point *point, const char *name) {
    vector_each (component, &point->components)
        if (strcmp(component->name, name) == 0)
            return component;
    return NULL;
}
