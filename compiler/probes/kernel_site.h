/* Turns places in the kernel's code into sites, choosing how to attach to each. */
#pragma once

#include "compiler/probes/function_copy.h"

struct kernel_place {
    struct image *image;
    const char *function; /* as the source names it */
    const char *symbol;   /* that starts there; NULL for any other place */
    uint64_t address;     /* 0 if hidden */
    bool is_entry;        /* where a call arrives, with the return address on top of the stack */
    bool is_global;
    bool has_namesake; /* another function of the image has the same symbol */

    uint32_t btf_id;                  /* of a function with its name, or 0 */
    const char *btf_misfit;           /* why that may not describe this code; NULL if it does */
    const struct code_place *code;    /* NULL unless DWARF has been asked */
    const struct code_place *head;    /* the same for the function of which this is a part */
    const struct function_copy *copy; /* NULL unless it is a clone, a part or an inlined copy */
};

enum mechanism {
    BY_TRAMPOLINE,
    BY_KPROBE,
    BY_KPROBE_BATCH,
};

/* The data of a site, which a return site shares with its entry site. */
struct kernel_site {
    struct kernel_place place;
    enum mechanism mechanism;
    bool uses_graph; /* it is in a batch whose returns come from the function graph tracer */
    bool is_from_library;
    struct site *entry;
    const cvariable_list *variables[2]; /* at the entry and at the return, once listed */
};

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
