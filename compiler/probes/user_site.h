/* Turns places in a program's code into sites. */
#pragma once

#include "compiler/probes/function_copy.h"
#include "compiler/probes/process_scope.h"

struct user_place {
    const struct process_scope *scope;
    uint64_t address;
    const char *function;             /* as the source names it; "" if that is not known */
    const struct code_symbol *symbol; /* of the function that starts here, or NULL */
    const struct code_place *code;    /* what DWARF says of it, or NULL */
    const struct function_copy *copy; /* NULL unless it is a clone, a part or an inlined copy */
    const void *detail;               /* the provider's own */
    bool is_indirect;                 /* it is the version that the resolver of an IFUNC chose */
};

typedef VECTOR(struct user_place) user_place_list;

/* Adds a site for the place, or for the return of its function if the point has .return. On failure, sets the
 * resolution's `why` and returns NULL. */
struct site *add_user_site(struct probe_context *context, struct resolution *resolution,
                           const struct provider *provider, const struct probe_point *point,
                           const struct user_place *place);
const struct user_place *user_site_place(const struct site *site);
/* Gives the warnings that concern all of the resolution's sites. If there are several sites, marks each as
 * one that may fail to attach. */
void finish_user_sites(struct probe_context *context, struct resolution *resolution);

/* For struct provider. */
cvariable_list user_site_variables(struct probe_context *context, const struct site *site);
bool user_site_global(struct probe_context *context, const struct site *site, const char *name,
                      struct cvariable *variable);
const char *user_site_missing_variable_hint(struct probe_context *context, const struct site *site);
struct site *user_site_entry(struct probe_context *context, const struct site *site);
struct site *user_site_counter(struct probe_context *context, const struct site *site);
const char *user_site_guard(struct probe_context *context, const struct site *site);
