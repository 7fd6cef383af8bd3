/* If a function has a unique name, only a part or a clone could take calls away from the
 * plain symbol. Since version 9, GCC numbers parts and clones from 0 for each function. So it is enough to
 * ask the kernel for the first symbol of each kind by name. */
#include "compiler/probes/kernel_shortcut.h"

#include "compiler/probes/callee_point.h"
#include "compiler/probes/point_text.h"

#include <stdlib.h>

enum {
    GCC_WITH_OWN_NUMBERS = 90000
};

/* GCC may make a copy from another copy and then drop that one, so combined suffixes are listed too.
 * testsuite/probes/kernel-shortcut.sh checks this list against each kernel. */
static const char *const first_suffixes[] = {
    ".part.0",
    ".part.1",
    ".isra.0",
    ".constprop.0",
    ".constprop.1",
    ".part.0.isra.0",
    ".part.0.constprop.0",
    ".part.0.constprop.1",
    ".part.0.constprop.0.isra.0",
    ".isra.0.part.0",
    ".isra.0.constprop.0",
    ".constprop.0.isra.0",
    ".constprop.1.isra.0",
    ".constprop.0.part.0",
};

static bool has_copy(struct probe_context *context, const char *name) {
    for (size_t i = 0; i < COUNT_OF(first_suffixes); i++)
        if (context->options->look_up_address(context->target,
                                              arena_printf(context->arena, "%s%s", name, first_suffixes[i])))
            return true;
    return false;
}

/* Tapsets name only functions for which this holds. A script's point also means the function's namesakes, and
 * its inlined copies if there is DWARF. Code that ran at boot still has a symbol, but has been freed. */
static bool is_whole_meaning(struct probe_context *context, const struct probe_point *point,
                             const struct kernel_place *place) {
    const struct options *options = context->options;
    return point_is_from_library(point) ||
           (place->address < options->look_up_address(context->target, "_etext") &&
            options->is_unique_symbol &&
            (point_component(point, "kprobe") || !image_has_dwarf(place->image)) &&
            options->is_unique_symbol(place->function));
}

bool find_plain_function(struct probe_context *context, const struct probe_point *point,
                         const struct source_pattern *pattern, kernel_place_list *places) {
    struct target *target = context->target;
    const char *name = pattern->function;
    if (!context->options->look_up_address || has_wildcard(name) || pattern->file || names_callees(point) ||
        point_component(point, "module") || point_component(point, "exported"))
        return false;
    struct kernel_place place = {
        .image = target_kernel(target), .function = name, .symbol = name, .is_entry = true};
    if (!(place.btf_id = btf_function_id(place.image, name)) ||
        strtol(target_config(target, "CONFIG_GCC_VERSION"), NULL, 10) < GCC_WITH_OWN_NUMBERS ||
        !(place.address = context->options->look_up_address(target, name)) || has_copy(context, name) ||
        !is_whole_meaning(context, point, &place))
        return false;
    vector_push(context->arena, places, place);
    return true;
}
