/* Turns places in the kernel's code into sites, choosing how to attach to each. */
#pragma once

#include "compiler/probes/kernel_place.h"

enum mechanism {
    /* A trampoline is fentry or fexit. A kprobe batch is one kprobe_multi link for many functions. */
    BY_TRAMPOLINE,
    BY_KPROBE,
    BY_KPROBE_BATCH,
};

/* The data of a site, which a return site shares with its entry site. */
struct kernel_site {
    struct kernel_place place;
    enum mechanism mechanism;
    bool uses_graph; /* it uses kprobe_multi, whose returns come from the function graph tracer */
    bool is_from_library;
    struct site *entry;
    const cvariable_list *variables[2]; /* cached: at the entry and at the return */
};

/* Whether the kernel has kprobe_multi. */
bool kernel_has_kprobe_batches(struct target *target);
bool kernel_has_kprobes(const struct probe_context *context);
bool is_return_site(const struct site *site);

typedef VECTOR(struct kernel_place) kernel_place_list;

/* Adds a site for each place, of the kind that the resolution's point asks for, or sets `why`. */
void add_kernel_sites(struct probe_context *context, struct resolution *resolution,
                      const struct provider *provider, const kernel_place_list *places, bool from_pattern);

/* For struct provider. */
cvariable_list kernel_site_variables(struct probe_context *context, const struct site *site);
bool kernel_site_global(struct probe_context *context, const struct site *site, const char *name,
                        struct cvariable *variable);
const char *kernel_site_missing_variable_hint(struct probe_context *context, const struct site *site);
const char *kernel_site_guard(struct probe_context *context, const struct site *site);
struct site *kernel_site_entry(struct probe_context *context, const struct site *site);
