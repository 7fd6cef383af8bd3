/* process.function, .statement, .label and .plt: finds the code that a point names.
 *
 * Both DWARF and the symbol table are searched. DWARF supplies source files, inlined copies and variables.
 * Symbols supply a function's other names, functions in assembly, and all functions of a file without
 * DWARF. */
#include "compiler/base/dictionary.h"
#include "compiler/probes/callee_point.h"
#include "compiler/probes/point_text.h"
#include "compiler/probes/registry.h"
#include "compiler/probes/source_point.h"
#include "compiler/probes/user_site.h"
#include "compiler/syntax/print.h"
#include "compiler/target/go.h"
#include "compiler/target/indirect_functions.h"
#include "compiler/target/instructions.h"
#include "compiler/target/symbol_roles.h"

#include <inttypes.h>
#include <string.h>

#define ENDS(start) \
    PROCESS_FILE_FORMS(start), PROCESS_FILE_FORMS(start ".call"), PROCESS_FILE_FORMS(start ".return")

static const char *const function_patterns[] = {
    ENDS(".function(S)"),
    ENDS(".function(S).exported"),
    PROCESS_FILE_FORMS(".function(S).return.maxactive(N)"),
    PROCESS_FILE_FORMS(".function(S).inline"),
    PROCESS_FILE_FORMS(".function(S).label(S)"),
    CALLEE_FORMS(PROCESS_FILE_FORMS, ".function(S)"),
    PROCESS_FILE_FORMS(".statement(S)"),
    PROCESS_FILE_FORMS(".statement(S).nearest"),
    NULL,
};

static const char *const address_patterns[] = {
    ENDS(".function(N)"),
    PROCESS_FILE_FORMS(".function(N).exported"),
    PROCESS_FILE_FORMS(".statement(N)"),
    PROCESS_FILE_FORMS(".statement(N).nearest"),
    "process(N).statement(N).absolute",
    "process(N).statement(N).absolute.return",
    NULL,
};

static const char *const stub_patterns[] = {
    PROCESS_FILE_FORMS(".plt"),
    PROCESS_FILE_FORMS(".plt(S)"),
    PROCESS_FILE_FORMS(".plt.return"),
    PROCESS_FILE_FORMS(".plt(S).return"),
    NULL,
};

struct search {
    struct arena *arena;
    struct probe_context *context;
    struct resolution *resolution;
    const struct probe_point *point;
    struct source_pattern pattern;
    user_place_list found;
    struct dictionary starts; /* the start addresses of the functions found so far */
    struct image *lacks_dwarf;
    const char *indirect; /* an IFUNC whose chosen version is not known */
    size_t indirect_count;
};

static bool is_new_start(struct search *search, const struct process_scope *scope, uint64_t address) {
    const char *key = arena_printf(search->arena, "%p %" PRIx64, (const void *)scope, address);
    if (dictionary_get(&search->starts, key))
        return false;
    dictionary_put(search->arena, &search->starts, key, search);
    return true;
}

static struct user_place place_of_code(const struct process_scope *scope, const struct code_place *code) {
    const struct code_symbol *symbol = code->is_entry ? function_holding(scope->image, code->address) : NULL;
    return (struct user_place){.scope = scope,
                               .address = code->address,
                               .function = code->function,
                               .symbol = symbol && symbol->address == code->address ? symbol : NULL,
                               .code = code};
}

static struct user_place place_of_symbol(struct arena *arena, const struct process_scope *scope,
                                         const struct code_symbol *symbol) {
    struct user_place place = {.scope = scope,
                               .address = symbol->address,
                               .function = plain_function_name(scope->image, symbol->name),
                               .symbol = symbol};
    struct code_place code;
    if (find_place_at(scope->image, symbol->address, &code)) {
        code.function = place.function;
        place.code = arena_copy(arena, &code, sizeof code);
    }
    return place;
}

static bool can_probe_handovers(struct image *image, const struct split_function *split) {
    vector_each (part, &split->parts)
        vector_each (handover, &part->handovers)
            if (!can_probe_instruction(image, handover->address))
                return false;
    return true;
}

static void add_part(struct search *search, const struct user_place *head, const struct function_part *part) {
    struct image *image = head->scope->image;
    struct user_place place =
        place_of_symbol(search->arena, head->scope, function_holding(image, part->address));
    place.function = head->function;
    place.copy = copy_at(image, part->address, part->symbol, place.code);
    vector_push(search->arena, &search->found, place);
}

/* Adds the place, and those parts of its function that need a probe too. `found` is NULL if the place came
 * from a symbol and not from DWARF. */
static void add_place(struct search *search, struct user_place place, const struct code_place *found) {
    struct image *image = place.scope->image;
    const char *symbol = place.symbol ? place.symbol->name : NULL;
    if (!names_calls(search->point, &search->pattern) || is_go_code(image, place.address)) {
        vector_push(search->arena, &search->found, place);
        return;
    }
    const struct split_function *split = symbol ? find_split_function(image, symbol, place.address) : NULL;
    if (split && needs_parts(search->point, found, split) &&
        (split->obstacle || !can_probe_handovers(image, split))) {
        refuse_split_function(search->arena, search->resolution, place.function, split,
                              split->obstacle ? split->obstacle : "the kernel cannot probe the jump to it");
        return;
    }
    place.copy = copy_at(image, place.address, symbol, place.code);
    vector_push(search->arena, &search->found, place);
    if (split)
        vector_each (part, &split->parts)
            if (stands_for_part(search->point, found, part) &&
                is_new_start(search, place.scope, part->address))
                add_part(search, &place, part);
}

static void search_dwarf(struct search *search, const struct process_scope *scope) {
    code_place_list places =
        names_callees(search->point)
            ? find_callee_code(search->context, search->resolution, scope->image, &search->pattern)
            : find_source_code(scope->image, search->point, &search->pattern);
    vector_each (code, &places) {
        struct user_place place = place_of_code(scope, code);
        if (place.symbol && place.symbol->is_indirect && strcmp(place.symbol->name, code->function) == 0)
            continue;
        if ((code->is_external || !point_component(search->point, "exported")) &&
            (!code->is_entry || is_new_start(search, scope, code->address)))
            add_place(search, place, code);
    }
}

/* A part matches only by its exact symbol. Some calls never reach it, so otherwise it is probed only along
 * with its head. */
static bool symbol_matches(struct image *image, const struct code_symbol *symbol, const char *pattern) {
    if (strcmp(symbol->name, pattern) == 0)
        return true;
    if (symbol_role(symbol->name) >= SYMBOL_PART && !is_go_code(image, symbol->address))
        return false;
    return function_name_matches(pattern, plain_function_name(image, symbol->name)) ||
           (is_mangled(pattern) &&
            (function_name_matches(pattern, symbol->name) ||
             function_name_matches(pattern, strndupa(symbol->name, strcspn(symbol->name, ".")))));
}

static void add_version(struct search *search, const struct process_scope *scope,
                        const struct code_symbol *resolver, uint64_t version) {
    if (!is_new_start(search, scope, version))
        return;
    const struct code_symbol *symbol = function_holding(scope->image, version);
    add_place(search,
              (struct user_place){.scope = scope,
                                  .address = version,
                                  .function = plain_function_name(scope->image, resolver->name),
                                  .symbol = symbol && symbol->address == version ? symbol : NULL,
                                  .is_indirect = true},
              NULL);
    const char *other = has_wildcard(search->pattern.function)
                            ? NULL
                            : function_sharing_version(scope->image, resolver, version);
    if (other)
        report_warning(search->context->diagnostics, search->point->location,
                       "'%s' and '%s' are the same code on this processor, so calls of either fire the probe",
                       resolver->name, other);
}

static void add_chosen_versions(struct search *search, const struct process_scope *scope,
                                const struct code_symbol *resolver) {
    version_list versions = chosen_versions(scope->image, resolver);
    vector_each (version, &versions)
        add_version(search, scope, resolver, *version);
    if (!versions.count && is_new_start(search, scope, resolver->address)) {
        search->indirect = resolver->name;
        search->indirect_count++;
    }
}

static void search_symbols(struct search *search, const struct process_scope *scope) {
    code_symbol_list symbols = image_functions(scope->image);
    vector_each (symbol, &symbols) {
        if (!symbol_matches(scope->image, symbol, search->pattern.function) ||
            (!symbol->is_global && point_component(search->point, "exported")))
            continue;
        if (symbol->is_indirect)
            add_chosen_versions(search, scope, symbol);
        else if (is_new_start(search, scope, symbol->address))
            add_place(search, place_of_symbol(search->arena, scope, symbol), NULL);
    }
}

static void search_scope(struct search *search, const struct process_scope *scope) {
    const struct source_pattern *pattern = &search->pattern;
    bool is_in_source = point_component(search->point, "inline") || point_component(search->point, "label") ||
                        names_callees(search->point) || pattern->lines.count ||
                        (pattern->file && strcmp(pattern->file, "*") != 0);
    if (image_has_dwarf(scope->image))
        search_dwarf(search, scope);
    else if (is_in_source)
        search->lacks_dwarf = scope->image;
    if (!is_in_source)
        search_symbols(search, scope);
}

static const char *missing_function_hint(struct search *search, struct image *image) {
    struct arena *arena = search->arena;
    const char *name = search->pattern.function;
    struct near_matches matches = {.wanted = name};
    code_symbol_list stubs = image_linkage_stubs(image), symbols = image_functions(image);
    vector_each (stub, &stubs)
        if (strcmp(stub->name, name) == 0)
            return arena_printf(arena, "it is in a library: use .library(\"NAME\").function, or .plt(\"%s\")",
                                name);
    vector_each (symbol, &symbols) {
        const char *plain = plain_function_name(image, symbol->name);
        if (symbol_role(symbol->name) == SYMBOL_PART && function_name_matches(name, plain))
            return lone_part_hint(arena, symbol->name, "install its debuginfo, or build it with -g");
        near_matches_offer(&matches, plain);
    }
    const char *near = near_matches_hint(arena, &matches);
    return near || image_has_dwarf(image)
               ? near
               : arena_printf(arena, "if it is static or inlined, %s", image_dwarf_remedy(image));
}

static const char *why_not_chosen(const struct search *search) {
    return arena_printf(
        search->arena,
        "'%s' only chooses, at load time, among versions for different processors, and its choice "
        "is not known or lies in another file",
        search->indirect);
}

static void explain_missing(struct search *search, const process_scope_list *scopes,
                            struct resolution *resolution) {
    struct arena *arena = search->arena;
    struct image *image = scopes->items[0].image;
    if (search->lacks_dwarf) {
        resolution->why =
            arena_printf(arena, "%s needs the DWARF of %s", probe_point_text(arena, search->point),
                         image_name(search->lacks_dwarf));
        resolution->hint = image_dwarf_remedy(search->lacks_dwarf);
        return;
    }
    if (search->indirect) {
        resolution->why = why_not_chosen(search);
        resolution->hint = arena_printf(arena,
                                        "give -x a process that runs it; or probe a caller's .plt(\"%s\"), "
                                        "or with debuginfo the versions: .function(\"__%s_*\")",
                                        search->indirect, search->indirect);
        return;
    }
    resolution->why = arena_printf(arena, "there is no function '%s' in %s", source_text_of(search->point),
                                   scopes_text(arena, scopes));
    if (scopes->count > 1 || search->point->optional)
        return;
    if (image_has_dwarf(image))
        explain_missing_source(arena, image, &search->pattern, resolution);
    if (!resolution->hint && !has_wildcard(search->pattern.function))
        resolution->hint = missing_function_hint(search, image);
}

static const struct probe_point *point_of(struct arena *arena, const struct user_place *place) {
    const struct probe_point *point = point_without_callees(arena, place->scope->point);
    const char *text =
        place->code ? arena_printf(arena, "%s@%s:%d", place->function, place->code->file, place->code->line)
                    : place->function;
    if (place->code && place->code->label)
        point = point_with_string(arena, point, "label", place->code->label);
    return point_with_string(arena, point, point_component(point, "function") ? "function" : "statement",
                             text);
}

static void resolve_function(struct probe_context *context, struct resolution *resolution) {
    struct search search = {
        .arena = context->arena, .context = context, .resolution = resolution, .point = resolution->point};
    if ((resolution->why = parse_source_pattern(search.arena, source_text_of(search.point), &search.pattern)))
        return;
    process_scope_list scopes = find_code_scopes(context, resolution);
    vector_each (scope, &scopes)
        search_scope(&search, scope);
    /* Any other function with the IFUNC's exact name is an old version, which few programs call. */
    if (search.indirect && !has_wildcard(search.pattern.function))
        search.found.count = 0;
    if (scopes.count && !search.found.count && !resolution->sites_left_out &&
        !(names_callees(search.point) && resolution->hint))
        explain_missing(&search, &scopes, resolution);
    if (search.found.count && search.indirect) {
        resolution->why = why_not_chosen(&search);
        resolution->sites_left_out += search.indirect_count;
    }
    vector_each (place, &search.found) {
        /* A C++ function keeps the name that the script wrote, with or without its namespaces. */
        if (!has_wildcard(search.pattern.function) && !is_mangled(search.pattern.function) &&
            !names_callees(search.point))
            place->function = search.pattern.function;
        add_user_site(context, resolution, &process_function_provider, point_of(search.arena, place), place);
    }
    finish_user_sites(context, resolution);
}

/* Turns an address in the running process into one in the mapped file, and sets the scope's image to that
 * file. */
static bool find_mapped_address(struct probe_context *context, struct process_scope *scope,
                                uint64_t *address) {
    mapped_file_list files = target_process_files(context->target, scope->pid);
    const char *why;
    vector_each (file, &files)
        if (*address >= file->start && *address < file->end)
            return (scope->image = target_open_mapped(context->target, file, &why)) &&
                   image_address_of_offset(scope->image, *address - file->start + file->offset, address);
    return false;
}

static void add_address(struct probe_context *context, struct resolution *resolution,
                        struct process_scope *scope) {
    struct arena *arena = context->arena;
    const struct probe_point *point = resolution->point;
    const struct component *as_function = point_component(point, "function");
    uint64_t address = (as_function ? as_function : point_component(point, "statement"))->argument->number;
    if (point_component(point, "absolute") && !find_mapped_address(context, scope, &address)) {
        resolution->why = arena_printf(arena, "process %d has no file's code at that address", scope->pid);
        return;
    }
    const struct code_symbol *symbol = function_holding(scope->image, address);
    if (point_component(point, "exported") && !(symbol && symbol->is_global)) {
        resolution->why = arena_printf(arena, "%s has no exported function at %#" PRIx64,
                                       image_name(scope->image), address);
        return;
    }
    if (symbol && (as_function || symbol->address == address)) {
        struct user_place place = place_of_symbol(arena, scope, symbol);
        add_user_site(context, resolution, &process_address_provider, scope->point, &place);
        return;
    }
    if (symbol ? !starts_instruction(scope->image, address) || point_component(point, "return")
               : !context->options->guru_mode) {
        resolution->why =
            arena_printf(arena, "no %s is known to start at %#" PRIx64 " in %s",
                         as_function || point_component(point, "return") ? "function" : "instruction",
                         address, image_name(scope->image));
        resolution->hint = symbol ? NULL : "guru mode (-g) takes your word for it";
        return;
    }
    struct user_place place = {.scope = scope,
                               .address = address,
                               .function = symbol ? plain_function_name(scope->image, symbol->name) : ""};
    struct code_place code;
    if (find_place_holding(scope->image, address, &code))
        place.code = arena_copy(arena, &code, sizeof code);
    add_user_site(context, resolution, &process_address_provider, scope->point, &place);
}

static void resolve_address(struct probe_context *context, struct resolution *resolution) {
    process_scope_list scopes = find_code_scopes(context, resolution);
    vector_each (scope, &scopes)
        add_address(context, resolution, scope);
}

static void resolve_stub(struct probe_context *context, struct resolution *resolution) {
    struct arena *arena = context->arena;
    const char *pattern =
        point_string(resolution->point, "plt") ? point_string(resolution->point, "plt") : "*";
    process_scope_list scopes = find_code_scopes(context, resolution);
    if (scopes.count)
        resolution->why = arena_printf(arena, "there is no '%s' in the procedure linkage table of %s",
                                       pattern, scopes_text(arena, &scopes));
    vector_each (scope, &scopes) {
        code_symbol_list stubs = image_linkage_stubs(scope->image);
        vector_each (stub, &stubs) {
            if (!symbol_matches(scope->image, stub, pattern))
                continue;
            struct user_place place = {.scope = scope,
                                       .address = stub->address,
                                       .function = plain_function_name(scope->image, stub->name)};
            struct site *site =
                add_user_site(context, resolution, &process_stub_provider,
                              point_with_string(arena, scope->point, "plt", place.function), &place);
            if (site)
                site_set_string(arena, site, "name", place.function);
        }
    }
    finish_user_sites(context, resolution);
}

#define USER_CODE_PROVIDER(its_patterns, its_resolve)                                                \
    {                                                                                                \
        .patterns = (its_patterns), .resolve = (its_resolve), .variables = user_site_variables,      \
        .global = user_site_global, .missing_variable_hint = user_site_missing_variable_hint,        \
        .entry_site = user_site_entry, .counting_site = user_site_counter, .guard = user_site_guard, \
    }

const struct provider process_function_provider = USER_CODE_PROVIDER(function_patterns, resolve_function);
const struct provider process_address_provider = USER_CODE_PROVIDER(address_patterns, resolve_address);
const struct provider process_stub_provider = USER_CODE_PROVIDER(stub_patterns, resolve_stub);
