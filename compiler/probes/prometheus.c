/* probe prometheus, which the session runs for each scrape, and the internal probes __snapshot and __reset,
 * which the compiler adds to send out and to reset all globals (compiler/sema/exports.c).
 *
 * $value is not a string variable, because strings have a short maximum length. Text that is assigned to it
 * goes straight to user space. */
#include "compiler/probes/registry.h"

#include <string.h>

static void resolve_scrape(struct probe_context *context, struct resolution *resolution) {
    bool is_own = point_component(resolution->point, "prometheus");
    if (is_own || !resolution->from_wildcard)
        add_site(context, resolution, &prometheus_provider, NULL,
                 (struct event){.kind = is_own                                          ? EVENT_PROMETHEUS
                                        : point_component(resolution->point, "__reset") ? EVENT_RESET
                                                                                        : EVENT_SNAPSHOT});
}

static const char *value_assigner(const char *name, enum operator_kind op) {
    if (strcmp(name, "value") != 0)
        return NULL;
    return op == OP_NONE ? "__prometheus_assign" : op == OP_CONCATENATE ? "__prometheus_append" : NULL;
}

static const char *missing_value_hint(struct probe_context *context, const struct site *site) {
    (void)context, (void)site;
    return "a prometheus probe can only write $value, with = or .=";
}

const struct provider prometheus_provider = {
    .patterns = (const char *const[]){"prometheus", "__snapshot", "__reset", NULL},
    .resolve = resolve_scrape,
    .assigner = value_assigner,
    .missing_variable_hint = missing_value_hint,
};
