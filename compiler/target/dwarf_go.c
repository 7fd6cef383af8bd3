/* Locates the parameters and results of Go functions.
 *
 * Go's DWARF gives no location for results, and often none for parameters, so they are laid out by the
 * calling convention. But DWARF also omits parameters named "_", which shifts the others. So a layout is
 * trusted only if its size equals the one in the Go runtime's table of functions. */
#include "compiler/target/architecture.h"
#include "compiler/target/dwarf.h"
#include "compiler/target/go.h"

#include <string.h>

struct call {
    cvariable_list parameters, results;
    bool is_certain;
};

bool is_go_place(const struct code_place *place) {
    Dwarf_Die function = place->instance->frame, unit;
    return dwarf_srclang(dwarf_diecu(&function, &unit, NULL, NULL)) == DW_LANG_Go;
}

static struct call lay_out_call(const struct code_place *place) {
    struct arena *arena = place->image->target->arena;
    struct call call = {0};
    Dwarf_Die function = place->instance->die;
    each_child (child, &function)
        if (dwarf_tag(child) == DW_TAG_formal_parameter)
            vector_push(arena, die_flag(child, DW_AT_variable_parameter) ? &call.results : &call.parameters,
                        describe_variable(place->image, child));
    struct go_function record = {0};
    bool is_known = find_go_function(place->image, place->address, &record);
    uint64_t size = locate_go_values(arena, &call.parameters, &call.results, !record.is_assembly);
    call.is_certain = is_known && size == record.arguments_size;
    return call;
}

static bool is_in_register(const struct cvariable *variable) {
    return variable->expression && !variable->in_memory && !variable->pieces.count &&
           strncmp(variable->expression, "__context(", strlen("__context(")) == 0;
}

void locate_go_parameters(const struct code_place *place, cvariable_list *variables) {
    struct call call = lay_out_call(place);
    vector_each (parameter, &call.parameters) {
        const struct cvariable *told = find_variable_named(variables, parameter->name);
        if (told && is_in_register(told) && is_in_register(parameter))
            call.is_certain &= strcmp(told->expression, parameter->expression) == 0;
    }
    vector_each (parameter, &call.parameters) {
        struct cvariable *told = find_variable_named(variables, parameter->name);
        if (told && call.is_certain)
            *told = *parameter;
    }
}

cvariable_list go_results(const struct code_place *place) {
    struct arena *arena = place->image->target->arena;
    struct call call = lay_out_call(place);
    cvariable_list results = {0};
    vector_each (result, &call.results) {
        size_t number = result - call.results.items + 1;
        result->is_parameter = false;
        result->survives_return = true;
        if (result->in_memory && !call.is_certain) {
            result->expression = NULL;
            result->why_unavailable = "it lies behind parameters that Go's DWARF leaves out";
        }
        if (result->name[0] != '~')
            vector_push(arena, &results, *result);
        result->name = number == 1 ? "return" : arena_printf(arena, "return%zu", number);
        vector_push(arena, &results, *result);
    }
    return results;
}
