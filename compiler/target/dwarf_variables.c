/* The variables in scope at a place in the code, and globals. */
#include "compiler/target/architecture.h"
#include "compiler/target/dwarf.h"
#include "compiler/target/symbol_roles.h"

#include <ctype.h>
#include <string.h>

struct cvariable *find_variable_named(const cvariable_list *variables, const char *name) {
    vector_each (variable, variables)
        if (strcmp(variable->name, name) == 0)
            return variable;
    return NULL;
}

static struct program_point point_at(const struct code_place *place) {
    return (struct program_point){place->image, place->instance, described_address(place), place->view,
                                  place->keeps_entry_values};
}

struct cvariable describe_variable(struct image *image, Dwarf_Die *die) {
    const char *name = dwarf_diename(die);
    return (struct cvariable){.name = name ? name : "",
                              .type = dwarf_type_of(image, die),
                              .is_parameter = dwarf_tag(die) == DW_TAG_formal_parameter,
                              .why_unavailable = "the compiler has optimized it away here"};
}

static bool is_go_result(Dwarf_Die *die) {
    return die_flag(die, DW_AT_variable_parameter);
}

static bool is_location_list(Dwarf_Die *die) {
    Dwarf_Attribute attribute;
    Dwarf_Block block;
    return dwarf_attr(die, DW_AT_location, &attribute) && dwarf_formblock(&attribute, &block) != 0;
}

/* Whether the function takes the parameters that its source declares, by the C calling convention. */
static bool follows_convention(const struct code_place *place) {
    Dwarf_Die function = place->instance->die, unit;
    Dwarf_Word convention;
    int language = dwarf_srclang(dwarf_diecu(&function, &unit, NULL, NULL));
    return language != DW_LANG_Go && language != DW_LANG_Rust &&
           !(die_number(&function, DW_AT_calling_convention, &convention) && convention != DW_CC_normal) &&
           symbol_role(symbol_starting_at(place->image, place->instance->entry)) == SYMBOL_WHOLE;
}

/* C++ passes some classes by a hidden pointer, and DWARF does not say which. Rust has no fixed convention. */
static bool may_be_passed_by_address(Dwarf_Die *function, const struct ctype *type) {
    Dwarf_Die unit;
    int language = dwarf_srclang(dwarf_diecu(function, &unit, NULL, NULL));
    return type->kind == CTYPE_STRUCT &&
           (language == DW_LANG_C_plus_plus || language == DW_LANG_C_plus_plus_11 ||
            language == DW_LANG_C_plus_plus_14 || language == DW_LANG_Rust);
}

static bool has_hidden_pointers(Dwarf_Die *function, const struct prototype *prototype) {
    bool has_class = may_be_passed_by_address(function, prototype->result);
    vector_each (parameter, &prototype->parameters)
        has_class |= may_be_passed_by_address(function, parameter->type);
    return has_class;
}

/* A copy of a function may omit or reorder parameters, so they are listed from its abstract origin. */
static cvariable_list list_parameters(const struct code_place *place) {
    struct arena *arena = place->image->target->arena;
    Dwarf_Die function = place->instance->die, origin;
    if (!die_reference(&function, DW_AT_abstract_origin, &origin))
        origin = function;
    struct prototype prototype = {.result = dwarf_type_of(place->image, &function)};
    each_child (child, &origin)
        if (dwarf_tag(child) == DW_TAG_formal_parameter && !is_go_result(child))
            vector_push(arena, &prototype.parameters, describe_variable(place->image, child));
    if (place->is_entry && follows_convention(place) && !has_hidden_pointers(&function, &prototype))
        locate_parameters(arena, &prototype, place->image->is_user_space);

    cvariable_list named = {0};
    vector_each (parameter, &prototype.parameters)
        if (*parameter->name)
            vector_push(arena, &named, *parameter);
    return named;
}

static void add_scope(const struct code_place *place, Dwarf_Die *scope, cvariable_list *variables,
                      unsigned depth) {
    struct program_point point = point_at(place);
    each_child (child, scope) {
        int tag = dwarf_tag(child);
        if ((tag != DW_TAG_variable && tag != DW_TAG_formal_parameter) || !dwarf_diename(child) ||
            dwarf_hasattr(child, DW_AT_declaration) ||
            (tag == DW_TAG_variable && die_flag(child, DW_AT_artificial)) ||
            (is_go_result(child) && place->is_entry))
            continue;
        struct cvariable variable = describe_variable(place->image, child);
        locate_variable(&point, child, &variable);

        /* Unoptimized code gives a single location, which is valid only once the prologue has filled the
         * frame. */
        if (place->is_entry && !is_location_list(child) && variable.in_memory && variable.expression &&
            strstr(variable.expression, frame_at_entry())) {
            variable.expression = NULL;
            variable.why_unavailable = "the function has not yet stored it here";
        }
        struct cvariable *known = find_variable_named(variables, variable.name);
        if (!known)
            vector_push(place->image->target->arena, variables, variable);
        else if (!variable.is_parameter || !known->expression ||
                 (variable.expression && !variable.pieces.count && is_location_list(child)))
            *known = variable;
    }
    each_child (child, scope)
        if (dwarf_tag(child) == DW_TAG_lexical_block && depth < DEEPEST_DIE && !place->is_entry &&
            dwarf_haspc(child, point.address) > 0)
            add_scope(place, child, variables, depth + 1);
}

static bool is_script_name(const char *name) {
    while (isalnum((unsigned char)*name) || *name == '_')
        name++;
    return !*name;
}

cvariable_list code_place_variables(const struct code_place *place) {
    cvariable_list variables = list_parameters(place);
    Dwarf_Die function = place->instance->die;
    add_scope(place, &function, &variables, 0);
    if (place->is_entry && is_go_place(place))
        locate_go_parameters(place, &variables);

    /* Compilers make up names that no script can write, such as "~r0" and "&escaped". */
    cvariable_list writable = {0};
    vector_each (variable, &variables)
        if (is_script_name(variable->name))
            vector_push(place->image->target->arena, &writable, *variable);
    return writable;
}

bool code_place_result(const struct code_place *place, struct cvariable *result) {
    Dwarf_Die function = place->instance->die;
    *result = locate_result(place->image->target->arena, dwarf_type_of(place->image, &function));
    if (has_reshaped_values(symbol_starting_at(place->image, place->instance->entry))) {
        result->expression = NULL;
        result->why_unavailable = "the compiler has reshaped this function, and may have dropped its result";
    } else if (!result->in_memory && may_be_passed_by_address(&function, result->type)) {
        result->expression = NULL;
        result->why_unavailable =
            "DWARF does not say how this class is returned; returnval() has the register";
    }
    return result->type->kind != CTYPE_VOID;
}

cvariable_list code_place_results(const struct code_place *place) {
    if (is_go_place(place))
        return go_results(place);
    cvariable_list results = {0};
    struct cvariable result;
    if (code_place_result(place, &result))
        vector_push(place->image->target->arena, &results, result);
    return results;
}

const char *code_place_frame(const struct code_place *place) {
    struct program_point point = point_at(place);
    return return_address_expression(&point);
}

uint64_t code_place_function_start(const struct code_place *place) {
    Dwarf_Die function = place->instance->frame;
    Dwarf_Addr entry;
    return function_entry(&function, &entry)
               ? called_address(place->image, entry) + place->image->debug_info->shift
               : 0;
}

struct variable_search {
    struct image *image;
    const char *name, *file;
    struct cvariable *variable;
    bool is_found;
};

/* Link-time optimization puts code and variables in units of its own, which refer to those of the source. */
static bool is_link_time_unit(Dwarf_Die *unit) {
    return die_is_named(unit, "<artificial>");
}

static const char *source_unit_of(Dwarf_Die *die) {
    Dwarf_Die origin = *die, unit;
    for (int depth = 0; depth < DEEPEST_DIE && die_reference(&origin, DW_AT_abstract_origin, &origin);
         depth++)
        continue;
    const char *name = dwarf_diename(dwarf_diecu(&origin, &unit, NULL, NULL));
    return name ? name : die_file(die);
}

static bool take_if_wanted(Dwarf_Die *die, void *data) {
    struct variable_search *search = data;
    if (dwarf_tag(die) != DW_TAG_variable || !die_has_scoped_name(die, search->name))
        return false;
    Dwarf_Die unit;
    if (search->file && is_link_time_unit(dwarf_diecu(die, &unit, NULL, NULL)) &&
        !file_matches(search->file, source_unit_of(die)))
        return false;
    *search->variable = describe_variable(search->image, die);
    search->is_found = true;
    if (!dwarf_hasattr(die, DW_AT_declaration)) {
        locate_variable(&(struct program_point){.image = search->image}, die, search->variable);
        /* Only kallsyms knows where a module's per-CPU variables are. */
        struct kernel_symbol symbol;
        if (!search->variable->expression && search->image->is_module &&
            find_only_kernel_symbol(search->image, search->name, &symbol) && symbol.address) {
            search->variable->expression = address_expression(search->image, symbol.address);
            search->variable->in_memory = true;
        }
        return true;
    }

    address_list addresses = find_symbol_addresses(search->image, search->name, true);
    uint64_t in_kernel =
        search->image->is_module ? target_symbol_address(search->image->target, search->name) : 0;
    search->variable->in_memory = true;
    search->variable->why_unavailable = "it is defined in another file";
    if (addresses.count || in_kernel)
        search->variable->expression =
            address_expression(search->image, addresses.count ? addresses.items[0] : in_kernel);
    return false; /* a definition may follow, with the size of an array */
}

static bool search_unit(Dwarf_Die *unit, void *data) {
    struct variable_search *search = data;
    if (!search->file || is_link_time_unit(unit) || file_matches(search->file, dwarf_diename(unit)))
        visit_declarations(unit, take_if_wanted, search);
    return search->is_found && search->variable->expression;
}

bool dwarf_find_variable(struct image *image, const char *name, const char *file,
                         struct cvariable *variable) {
    struct variable_search search = {image, name, file, variable, false};
    if (image_has_dwarf(image) && file)
        visit_units(image, search_unit, &search);
    else if (image_has_dwarf(image))
        visit_units_mentioning(image, name, search_unit, &search);
    return search.is_found;
}

bool code_place_global(const struct code_place *place, const char *name, struct cvariable *variable) {
    struct variable_search search = {place->image, name, NULL, variable, false};
    Dwarf_Die function = place->instance->frame, unit;
    if (is_link_time_unit(dwarf_diecu(&function, &unit, NULL, NULL))) {
        function = place->instance->die;
        return dwarf_find_variable(place->image, name, source_unit_of(&function), variable);
    }
    search_unit(&unit, &search);
    return search.is_found;
}
