/* Finds the functions that a function calls, from the call sites and inlined copies that an optimizing
 * compiler records in DWARF.
 *
 * A callee is probed at its own start, where its parameters can be read. So each callee comes with the return
 * addresses by which a handler tells these calls from calls by other functions. */
#include "compiler/target/dwarf.h"
#include "compiler/target/executable.h"

#include <inttypes.h>
#include <string.h>

enum {
    MOST_PATHS = 10000
};

struct walk {
    const struct callee_query *query;
    struct arena *arena;
    struct callees found;
    VECTOR(struct code_place *) places;
    struct dictionary known;   /* `places`, by address and name */
    struct dictionary targets; /* for the origin of each call site, the places that it calls */
    size_t paths;
};

static void walk_scope(struct walk *walk, const struct code_place *caller, Dwarf_Die *scope,
                       const struct call_path *path, int64_t levels, unsigned depth);

static void note_callee(struct walk *walk, const struct code_place *callee, const struct call_path *path) {
    const char *key = arena_printf(walk->arena, "%" PRIx64 " %s", callee->address, callee->function);
    struct code_place *place = dictionary_get(&walk->known, key);
    if (!place) {
        place = arena_copy(walk->arena, callee, sizeof *callee);
        dictionary_put(walk->arena, &walk->known, key, place);
        vector_push(walk->arena, &walk->places, place);
    }
    if (!walk->query->takes_any_caller)
        vector_push(walk->arena, &place->call_paths, path);
}

static void visit_callee(struct walk *walk, const struct code_place *callee, const struct call_path *path,
                         int64_t levels, unsigned depth) {
    walk->found.are_too_many |= ++walk->paths > MOST_PATHS || depth >= DEEPEST_DIE;
    if (walk->found.are_too_many || !is_live_code(callee->image, callee->instance->entry))
        return;
    if (function_name_matches(walk->query->pattern, callee->function) &&
        (walk->query->kinds & (callee->is_inlined ? INSTANCES_INLINED : INSTANCES_CALLED))) {
        note_callee(walk, callee, path);
        code_place_list duplicates = find_duplicates(callee);
        vector_each (duplicate, &duplicates)
            note_callee(walk, duplicate, path);
    }
    Dwarf_Die die = callee->instance->die;
    if (levels > 1)
        walk_scope(walk, callee, &die, path, levels - 1, depth + 1);
}

/* Finds the code that a call site calls. Its origin is often only a declaration, so the symbol is looked
 * up. */
static const code_place_list *targets_of(struct walk *walk, struct image *image, Dwarf_Die *origin) {
    const char *key = arena_printf(walk->arena, "%p", origin->addr);
    code_place_list *targets = dictionary_get(&walk->targets, key);
    if (targets)
        return targets;
    targets = arena_new(walk->arena, code_place_list);
    dictionary_put(walk->arena, &walk->targets, key, targets);

    Dwarf_Attribute attribute;
    const char *name = dwarf_formstring(dwarf_attr_integrate(origin, DW_AT_linkage_name, &attribute));
    name = name ? name : dwarf_diename(origin);
    address_list starts = {0};
    Dwarf_Addr entry;
    if (function_entry(origin, &entry))
        vector_push(walk->arena, &starts, entry);
    else if (name)
        starts = find_symbol_addresses(image, name, false);
    struct code_place place;
    vector_each (start, &starts)
        if (find_place_at(image, *start + image->debug_info->shift, &place))
            vector_push(walk->arena, targets, place);
    return targets;
}

/* Whether the target is the part that GCC has split off the caller. That part does not count as a callee. */
static bool goes_on_in(const struct code_place *caller, const struct code_place *target) {
    return strcmp(caller->function, target->function) == 0 && is_second_part(target->image, target) &&
           !is_second_part(caller->image, caller);
}

/* DWARF 5 and GNU's extension of DWARF 4 say the same with different attributes. */
static void follow_call(struct walk *walk, const struct code_place *caller, Dwarf_Die *site,
                        const struct call_path *outer, int64_t levels, unsigned depth) {
    struct image *image = caller->image;
    Dwarf_Die origin;
    if (!die_reference(site, DW_AT_call_origin, &origin) &&
        !die_reference(site, DW_AT_abstract_origin, &origin))
        return;
    Dwarf_Attribute attribute;
    Dwarf_Addr after = 0;
    if (dwarf_formaddr(dwarf_attr(site, DW_AT_call_return_pc, &attribute), &after) != 0)
        dwarf_lowpc(site, &after);
    bool is_jump = die_flag(site, DW_AT_call_tail_call) || die_flag(site, DW_AT_GNU_tail_call);
    struct call_path path = {after + image->debug_info->shift, outer};
    vector_each (target, targets_of(walk, image, &origin)) {
        Dwarf_Die die = target->instance->die;
        if (goes_on_in(caller, target)) {
            if (!is_jump && depth < DEEPEST_DIE)
                walk_scope(walk, target, &die, arena_copy(walk->arena, &path, sizeof path), levels,
                           depth + 1);
        } else if (!is_jump || walk->query->takes_any_caller)
            visit_callee(walk, target, arena_copy(walk->arena, &path, sizeof path), levels, depth);
        else if (function_name_matches(walk->query->pattern, target->function))
            walk->found.jumped_to = target->function;
    }
}

static void walk_scope(struct walk *walk, const struct code_place *caller, Dwarf_Die *scope,
                       const struct call_path *path, int64_t levels, unsigned depth) {
    each_child (child, scope) {
        int tag = dwarf_tag(child);
        struct function_instance copy = {.die = *child, .frame = caller->instance->frame};
        if (tag == DW_TAG_lexical_block && depth < DEEPEST_DIE) {
            walk_scope(walk, caller, child, path, levels, depth + 1);
        } else if (tag == DW_TAG_call_site || tag == DW_TAG_GNU_call_site) {
            follow_call(walk, caller, child, path, levels, depth);
        } else if (tag == DW_TAG_inlined_subroutine && dwarf_diename(child) &&
                   function_entry(child, &copy.entry)) {
            struct code_place callee = place_of_instance(caller->image, &copy);
            if (is_second_part(caller->image, &callee))
                walk_scope(walk, caller, child, path, levels, depth + 1);
            else
                visit_callee(walk, &callee, path, levels, depth);
        }
    }
}

struct callees find_callees(const code_place_list *callers, const struct callee_query *query) {
    struct walk walk = {.query = query};
    vector_each (caller, callers) {
        Dwarf_Die die = caller->instance->die;
        walk.arena = caller->image->target->arena;
        if (query->levels > 0)
            walk_scope(&walk, caller, &die, NULL, query->levels, 0);
    }
    vector_each (place, &walk.places)
        vector_push(walk.arena, &walk.found.places, **place);
    return walk.found;
}
