/* Turns places in the kernel's code into sites, choosing how to attach to each. */
#pragma once

#include "compiler/probes/provider.h"
#include "compiler/target/kernel.h"

struct kernel_place {
    struct image *image;
    const char *function; /* as the source names it */
    const char *symbol;   /* that it lies in; NULL for a bare address */
    uint64_t offset;      /* from the symbol */
    uint64_t address;     /* 0 if hidden, or if kallsyms has not been read */
    bool is_entry;        /* where a call arrives, with the return address on top of the stack */
    bool is_global;

    uint32_t btf_id;        /* of a function with its name, or 0 */
    const char *btf_misfit; /* why that may not describe this code; NULL if it does */
};

typedef VECTOR(struct kernel_place) kernel_place_list;

/* Adds a site for each place, of the kind that the resolution's point asks for, or sets `why`. */
void add_kernel_sites(struct probe_context *context, struct resolution *resolution,
                      const struct provider *provider, const kernel_place_list *places, bool from_pattern);

/* For struct provider. */
cvariable_list kernel_site_variables(struct probe_context *context, const struct site *site);
const char *kernel_site_missing_variable_hint(struct probe_context *context, const struct site *site);
struct site *kernel_site_entry(struct probe_context *context, const struct site *site);
