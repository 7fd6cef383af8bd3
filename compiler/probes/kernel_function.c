/* kernel.function, module().function and the kprobe family: finds the functions that a point names.
 *
 * kallsyms gives the addresses of functions, and BTF gives their parameters. Only the name connects the two.
 * So BTF is not trusted for a name that several functions share, or for a clone whose parameters the compiler
 * may have changed. */
#include "compiler/base/dictionary.h"
#include "compiler/probes/callee_point.h"
#include "compiler/probes/kernel_copies.h"
#include "compiler/probes/kernel_shortcut.h"
#include "compiler/probes/kernel_source.h"
#include "compiler/probes/point_text.h"
#include "compiler/probes/registry.h"
#include "compiler/probes/remedies.h"
#include "compiler/syntax/print.h"
#include "compiler/target/kernel_code.h"
#include "compiler/target/renamed.h"
#include "compiler/target/symbol_roles.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define ENDS(start) start, start ".call", start ".return", start ".return.maxactive(N)"
#define AS_IS(pattern) pattern
#define FUNCTION_FORMS(start)                                                                     \
    ENDS(start), start ".exported", start ".exported.return", start ".inline", start ".label(S)", \
        CALLEE_FORMS(AS_IS, start)
#define STATEMENT_FORMS(start) start, start ".nearest"

static const char *const function_patterns[] = {
    FUNCTION_FORMS("kernel.function(S)"),
    FUNCTION_FORMS("module(S).function(S)"),
    STATEMENT_FORMS("kernel.statement(S)"),
    STATEMENT_FORMS("module(S).statement(S)"),
    ENDS("kprobe.function(S)"),
    ENDS("kprobe.module(S).function(S)"),
    ENDS("kernel.function(N)"),
    "kernel.function(N).exported",
    STATEMENT_FORMS("kernel.statement(N)"),
    "kernel.statement(N).absolute",
    "kprobe.statement(N).absolute",
    "kernel.function(S).return.__unless_it_calls(S)",
    NULL,
};

/* Whether the symbol is only a label in the code, and not a function that is called. */
static bool is_marker(const char *symbol) {
    static const char *const patterns[] = {"__pfx_*", "__cfi_*", "__SCT__*",       "_text",
                                           "_stext",  ".L*",     "__*_text_start", "__*_text_end"};
    for (size_t i = 0; (symbol[0] == '_' || symbol[0] == '.') && i < COUNT_OF(patterns); i++)
        if (fnmatch(patterns[i], symbol, 0) == 0)
            return true;
    return symbol_role(symbol) == SYMBOL_FRAGMENT;
}

/* The symbol without a clone's suffix, such as ".isra.0". */
static const char *source_name(const char *symbol, char *buffer, size_t size) {
    const char *dot = strchr(symbol, '.');
    if (!dot)
        return symbol;
    snprintf(buffer, size, "%.*s", (int)(dot - symbol), symbol);
    return buffer;
}

static int compare_addresses(const void *a, const void *b) {
    const struct kernel_place *left = a, *right = b;
    if (left->address != right->address)
        return left->address < right->address ? -1 : 1;
    if (!left->btf_id != !right->btf_id)
        return left->btf_id ? -1 : 1;
    return strcmp(left->symbol, right->symbol);
}

/* A function may have several symbols, of which BTF knows only one. Switches the place to that one. */
static void adopt_alias(const kernel_symbol_list *symbols, struct kernel_place *place) {
    vector_each (symbol, symbols)
        if (!place->btf_id && place->address && symbol->address == place->address &&
            (place->btf_id = btf_function_id(place->image, symbol->name)))
            place->symbol = symbol->name;
}

static kernel_place_list match_symbols(struct arena *arena, struct image *image, const char *pattern) {
    enum {
        LONGEST_SYMBOL = 512
    };
    kernel_place_list places = {0};
    kernel_symbol_list symbols = image_text_symbols(image);
    bool is_pattern = has_wildcard(pattern), names_clone = strchr(pattern, '.');
    size_t fixed_length = strcspn(pattern, "*?[\\");
    vector_each (symbol, &symbols) {
        char buffer[LONGEST_SYMBOL];
        if (strncmp(symbol->name, pattern, fixed_length) != 0)
            continue;
        const char *name = source_name(symbol->name, buffer, sizeof buffer);
        /* Some calls never reach a part, so a part is probed only along with its head. */
        if (fnmatch(pattern, names_clone ? symbol->name : name, 0) != 0 || is_marker(symbol->name) ||
            (!names_clone && symbol_role(symbol->name) == SYMBOL_PART))
            continue;
        struct kernel_place place = {.image = image,
                                     .function = arena_strdup(arena, name),
                                     .symbol = symbol->name,
                                     .address = symbol->address,
                                     .is_entry = true,
                                     .is_global = symbol->letter == 'T' || symbol->letter == 'W',
                                     .btf_id = btf_function_id(image, name)};
        if (symbol_role(symbol->name) != SYMBOL_WHOLE)
            place.btf_misfit = arena_printf(arena, "the compiler has reshaped it as %s", symbol->name);
        else if (!is_pattern)
            adopt_alias(&symbols, &place);
        vector_push(arena, &places, place);
    }
    return places;
}

static void find_by_symbols(struct arena *arena, struct image *image, const char *pattern,
                            kernel_place_list *found) {
    kernel_place_list places = match_symbols(arena, image, pattern);
    if (!places.count)
        return;
    qsort(places.items, places.count, sizeof *places.items, compare_addresses);

    struct dictionary whole_by_name = {0}, by_symbol = {0};
    vector_each (place, &places) {
        struct kernel_place *namesake = dictionary_get(&by_symbol, place->symbol);
        dictionary_put(arena, &by_symbol, place->symbol, place);
        if (namesake)
            namesake->has_namesake = place->has_namesake = true;
        if (symbol_role(place->symbol) != SYMBOL_WHOLE)
            continue;
        namesake = dictionary_get(&whole_by_name, place->function);
        dictionary_put(arena, &whole_by_name, place->function, place);
        if (namesake && (!place->address || namesake->address != place->address))
            namesake->btf_misfit = place->btf_misfit = "several functions have its name";
    }
    vector_each (place, &places)
        if (place == places.items || !place->address || place->address != place[-1].address)
            vector_push(arena, found, *place);
}

/* Whether a tapset's optional point names a function that this kernel lacks. Tapsets try several
 * alternatives, and BTF rules one out faster than kallsyms does. */
static bool is_absent_alternative(struct target *target, const struct probe_point *point, const char *name) {
    return point_is_from_library(point) && point->optional && !has_wildcard(name) &&
           !point_component(point, "module") && !point_component(point, "kprobe") &&
           !btf_function_id(target_kernel(target), name);
}

/* Whether to look for inlined copies in DWARF, as we do when a script names one function. A tapset's point
 * must mean the same with and without DWARF, and a wildcard would have to read all of the kernel's DWARF. */
static bool gains_from_dwarf(const struct probe_point *point, const struct source_pattern *pattern) {
    return !point_is_from_library(point) && !point_component(point, "kprobe") &&
           !has_wildcard(pattern->function);
}

/* Returns false if the point needs DWARF that the image lacks. */
static bool find_in_image(struct arena *arena, struct image *image, const struct probe_point *point,
                          const struct source_pattern *pattern, kernel_place_list *found) {
    kernel_place_list symbols = {0};
    find_by_symbols(arena, image, pattern->function, &symbols);
    size_t count_before = found->count;
    bool is_needed = needs_dwarf(point, pattern, symbols.count);
    if ((is_needed || gains_from_dwarf(point, pattern)) && image_has_dwarf(image)) {
        code_place_list source = find_source_code(image, point, pattern);
        vector_each (code, &source)
            vector_push(arena, found, kernel_place_of(code, &symbols));
        /* DWARF lacks a function's other names and some assembly, so symbols are the fallback. */
        if (is_needed || pattern->file || found->count > count_before)
            return true;
    }
    if (!is_needed)
        vector_each (symbol, &symbols)
            vector_push(arena, found, *symbol);
    return !is_needed;
}

/* Adds the point's places. Returns an image that lacks the DWARF which the point needs, or NULL. */
static struct image *find_places(struct probe_context *context, const struct probe_point *point,
                                 const image_list *images, const struct source_pattern *pattern,
                                 kernel_place_list *places) {
    const char *name = pattern->function;
    if (!needs_dwarf(point, pattern, 1) && is_absent_alternative(context->target, point, name))
        return NULL;
    struct image *lacking = NULL;
    vector_each (image, images)
        if ((!places->count || has_wildcard(name) || point_string(point, "module")) &&
            !find_in_image(context->arena, *image, point, pattern, places))
            lacking = *image;
    return lacking;
}

static const char *missing_function_hint(struct probe_context *context, const image_list *images,
                                         const char *name) {
    struct arena *arena = context->arena;
    struct target *target = context->target;
    const char *successor = hint_for_gone_function(target, name);
    if (successor)
        return successor;
    kernel_symbol_list elsewhere = target_symbols_named(target, name);
    vector_each (symbol, &elsewhere) {
        if (!is_text_symbol(symbol))
            return "that is the name of a variable";
        if (strcmp(symbol->module ? symbol->module : "", image_name(images->items[0])) == 0)
            return NULL;
        if (symbol->module)
            return arena_printf(arena, "it is in a module: use module(\"%s\").function", symbol->module);
        return image_is_module(images->items[0]) ? "it is in the kernel itself: use kernel.function"
                                                 : "it ran at boot, and its code has been freed";
    }

    struct near_matches matches = {.wanted = name};
    size_t length = strlen(name);
    vector_each (image, images) {
        kernel_symbol_list symbols = image_text_symbols(*image);
        vector_each (symbol, &symbols) {
            if (strncmp(symbol->name, name, length) == 0 && symbol->name[length] == '.' &&
                symbol_role(symbol->name) == SYMBOL_PART)
                return lone_part_hint(arena, symbol->name, kernel_debug_package_hint(target));
            if (!is_marker(symbol->name))
                near_matches_offer(&matches, symbol->name);
        }
    }
    const char *remedy =
        btf_function_id(target_kernel(target), name) ? NULL : remedy_for_event_name(context, name);
    if (remedy)
        return remedy;
    if (strchr(name, '('))
        return "write the function's name without parentheses";
    const char *near = near_matches_hint(arena, &matches);
    if (image_has_dwarf(images->items[0]))
        return near;
    return arena_printf(arena, "%s%s it is inlined everywhere, %s", near ? near : "", near ? " If" : "if",
                        kernel_debug_package_hint(target));
}

static image_list images_of(struct probe_context *context, const struct probe_point *point) {
    const char *module = point_string(point, "module");
    if (module)
        return target_modules_matching(context->target, module);
    image_list images = {0};
    vector_push(context->arena, &images, target_kernel(context->target));
    if (point_component(point, "kprobe")) {
        image_list modules = target_modules(context->target);
        vector_each (image, &modules)
            vector_push(context->arena, &images, *image);
    }
    return images;
}

static void resolve_address(struct probe_context *context, struct resolution *resolution) {
    if (!context->options->guru_mode) {
        resolution->why = "an absolute address needs guru mode (-g)";
        return;
    }
    struct kernel_place place = {.image = target_kernel(context->target),
                                 .function = "",
                                 .address =
                                     point_component(resolution->point, "statement")->argument->number};
    add_kernel_sites(context, resolution, &kernel_function_provider, &(kernel_place_list){&place, 1, 1},
                     false);
}

static struct kernel_place place_with_symbol(struct arena *arena, const struct code_place *code) {
    kernel_place_list symbols = {0};
    if (code->is_entry)
        find_by_symbols(arena, code->image, code->function, &symbols);
    return kernel_place_of(code, &symbols);
}

static void explain_missing_dwarf(struct probe_context *context, struct resolution *resolution,
                                  struct image *image) {
    resolution->why = arena_printf(context->arena, "%s needs the DWARF of %s",
                                   probe_point_text(context->arena, resolution->point),
                                   image_is_module(image) ? image_name(image) : "the kernel");
    resolution->hint = kernel_debug_package_hint(context->target);
}

/* Resolves kernel.function(N) or kernel.statement(N), where N is an address in vmlinux, as nm prints it. */
static void resolve_linked_address(struct probe_context *context, struct resolution *resolution) {
    struct arena *arena = context->arena;
    struct image *kernel = target_kernel(context->target);
    const struct component *as_function = point_component(resolution->point, "function");
    uint64_t address =
        (as_function ? as_function : point_component(resolution->point, "statement"))->argument->number;
    struct code_place *code = arena_new(arena, struct code_place);
    if (!image_has_dwarf(kernel)) {
        explain_missing_dwarf(context, resolution, kernel);
    } else if (!find_place_linked_at(kernel, address, code) ||
               !(as_function ? find_place_at(kernel, code_place_function_start(code), code)
                             : starts_statement(code))) {
        resolution->why = arena_printf(arena, "vmlinux has no %s at %#" PRIx64,
                                       as_function ? "function" : "start of a statement", address);
        resolution->hint = "for an address of the running kernel, use kernel.statement(ADDRESS).absolute";
    } else {
        struct kernel_place place = place_with_symbol(arena, code);
        if (point_component(resolution->point, "exported") && !place.is_global) {
            resolution->why = arena_printf(arena, "'%s' is not exported", place.function);
            return;
        }
        add_kernel_sites(context, resolution, &kernel_function_provider, &(kernel_place_list){&place, 1, 1},
                         false);
    }
}

/* Adds the places of the point's callees. Returns an image that lacks DWARF, or NULL. */
static struct image *find_callee_places(struct probe_context *context, struct resolution *resolution,
                                        const image_list *images, const struct source_pattern *pattern,
                                        kernel_place_list *places) {
    struct image *lacking = NULL;
    vector_each (image, images) {
        lacking = image_has_dwarf(*image) ? lacking : *image;
        code_place_list callees = find_callee_code(context, resolution, *image, pattern);
        vector_each (code, &callees)
            vector_push(context->arena, places, place_with_symbol(context->arena, code));
    }
    return lacking;
}

static void explain_missing(struct probe_context *context, struct resolution *resolution,
                            const image_list *images, const struct source_pattern *pattern) {
    const struct probe_point *point = resolution->point;
    resolution->why = arena_printf(context->arena, "there is no function '%s' in %s", source_text_of(point),
                                   images->count == 1 ? image_name(images->items[0]) : "those modules");
    if (point_is_from_library(point) || point->optional)
        return;
    if (images->count == 1 && image_has_dwarf(images->items[0]))
        explain_missing_source(context->arena, images->items[0], pattern, resolution);
    if (!resolution->hint && !has_wildcard(pattern->function))
        resolution->hint = missing_function_hint(context, images, pattern->function);
}

static void resolve_function(struct probe_context *context, struct resolution *resolution) {
    struct arena *arena = context->arena;
    const struct probe_point *point = resolution->point;
    if (point_component(point, "absolute")) {
        resolve_address(context, resolution);
        return;
    }
    if (!source_text_of(point)) {
        resolve_linked_address(context, resolution);
        return;
    }
    const char *callee = point_string(point, "__unless_it_calls");
    if (callee && kernel_function_calls(context->target, source_text_of(point), callee))
        return;
    image_list images = images_of(context, point);
    if (!images.count) {
        resolution->why = arena_printf(arena, "no module '%s' is loaded", point_string(point, "module"));
        resolution->hint = "load it with modprobe; if it is built into the kernel, use kernel.function";
        return;
    }

    const char *text = source_text_of(point);
    struct source_pattern pattern;
    if ((resolution->why = parse_source_pattern(arena, text, &pattern)))
        return;
    kernel_place_list all = {0}, places = {0};
    if (!needs_dwarf(point, &pattern, 1) && find_plain_function(context, point, &pattern, &places)) {
        add_kernel_sites(context, resolution, &kernel_function_provider, &places, false);
        return;
    }
    struct image *lacking = names_callees(point)
                                ? find_callee_places(context, resolution, &images, &pattern, &all)
                                : find_places(context, point, &images, &pattern, &all);
    vector_each (place, &all)
        if (place->is_global || !point_component(point, "exported"))
            vector_push(arena, &places, *place);

    if (places.count) {
        if (names_calls(point, &pattern))
            places = with_copies(context, resolution, &places);
        add_kernel_sites(context, resolution, &kernel_function_provider, &places, has_wildcard(text));
        if (lacking && !point_is_from_library(point))
            report_warning(context->diagnostics, point->location,
                           "modules without DWARF, such as %s, are not probed", image_name(lacking));
    } else if (all.count) {
        resolution->why = arena_printf(arena, "'%s' is not exported", text);
    } else if (lacking) {
        explain_missing_dwarf(context, resolution, lacking);
    } else if (!resolution->why) {
        explain_missing(context, resolution, &images, &pattern);
    }
}

const struct provider kernel_function_provider = {
    .patterns = function_patterns,
    .resolve = resolve_function,
    .variables = kernel_site_variables,
    .global = kernel_site_global,
    .missing_variable_hint = kernel_site_missing_variable_hint,
    .entry_site = kernel_site_entry,
    .guard = kernel_site_guard,
};
