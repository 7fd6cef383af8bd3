/* The $variables of a site in the kernel's code. At a function's start the parameters come from BTF, which is
 * much cheaper to read than DWARF. All other variables come from DWARF. */
#include "compiler/probes/kernel_site.h"
#include "compiler/target/architecture.h"

#include <string.h>

enum {
    MOST_TRAMPOLINE_WORDS = 12
};

static bool btf_describes(const struct kernel_place *place) {
    return place->is_entry && place->btf_id && !place->btf_misfit;
}

/* Looks the site up in DWARF. Returns NULL without DWARF, and for a tapset's site that BTF describes. */
static const struct code_place *code_of(struct arena *arena, struct kernel_site *data) {
    struct kernel_place *place = &data->place;
    struct code_place code;
    if (!place->code && place->is_entry && place->address &&
        !(data->is_from_library && btf_describes(place)) &&
        find_place_at(place->image, place->address, &code))
        place->code = arena_copy(arena, &code, sizeof code);
    return place->code;
}

static struct cvariable locate_in_trampoline(struct arena *arena, struct prototype *prototype) {
    unsigned word = 0;
    vector_each (parameter, &prototype->parameters) {
        parameter->survives_return = true;
        if (words_of(parameter->type) == 1 && word < MOST_TRAMPOLINE_WORDS)
            parameter->expression = arena_printf(arena, "__context(%u)", word);
        else
            parameter->why_unavailable = "it is a struct that is not passed in one register";
        word += words_of(parameter->type);
    }
    struct cvariable result = locate_result(arena, prototype->result);
    if (result.expression)
        result.expression = arena_printf(arena, "__context(%u)", word);
    vector_each (piece, &result.pieces)
        piece->expression = arena_printf(arena, "__context(%td)", word + (piece - result.pieces.items));
    return result;
}

static const struct function_part *part_of(const struct kernel_place *place) {
    return place->copy ? place->copy->part : NULL;
}

/* Changes each parameter's expression from the register that the whole function gets it in to the one that
 * the part has it in. */
static void move_to_part(struct probe_context *context, const struct kernel_place *place,
                         cvariable_list *parameters) {
    const struct function_part *part = part_of(place);
    cvariable_list in_dwarf = place->code ? code_place_variables(place->code) : (cvariable_list){0};
    vector_each (parameter, parameters) {
        const char *expression = NULL;
        for (unsigned i = 0; i < ARGUMENT_REGISTERS && parameter->expression; i++)
            if (strcmp(parameter->expression, argument_expression(i)) == 0)
                expression = part->arguments[i];
        parameter->expression = expression;
        parameter->pieces.count = 0;
        if (expression)
            continue;
        parameter->why_unavailable =
            arena_printf(context->arena, "some calls start at %s, which may not take it; %s", part->symbol,
                         kernel_debug_package_hint(context->target));
        vector_each (variable, &in_dwarf)
            if (variable->is_parameter && strcmp(variable->name, parameter->name) == 0)
                *parameter = *variable;
    }
}

static cvariable_list variables_from_btf(struct probe_context *context, const struct kernel_site *data,
                                         bool is_return) {
    const struct kernel_place *place = &data->place;
    struct prototype prototype = btf_function_prototype(place->image, place->btf_id);
    struct cvariable result = locate_result(context->arena, prototype.result);
    if (data->mechanism == BY_TRAMPOLINE)
        result = locate_in_trampoline(context->arena, &prototype);
    else
        locate_parameters(context->arena, &prototype, false);

    cvariable_list variables = prototype.parameters;
    if (part_of(place))
        move_to_part(context, place, &variables);
    if (is_return && prototype.result->kind != CTYPE_VOID)
        vector_push(context->arena, &variables, result);
    if (place->btf_misfit)
        vector_each (variable, &variables) {
            variable->expression = NULL;
            variable->why_unavailable = arena_printf(context->arena, "%s; %s", place->btf_misfit,
                                                     kernel_debug_package_hint(context->target));
        }
    return variables;
}

static void add_locals(struct arena *arena, const struct kernel_site *data, cvariable_list *variables) {
    cvariable_list all = code_place_variables(data->place.code);
    vector_each (variable, &all) {
        if (variable->is_parameter)
            continue;
        if (data->mechanism == BY_TRAMPOLINE && variable->expression &&
            strstr(variable->expression, "__context(")) {
            variable->expression = NULL;
            variable->why_unavailable = "the function has not yet set it here";
        }
        vector_push(arena, variables, *variable);
    }
}

static cvariable_list list_variables(struct probe_context *context, struct kernel_site *data,
                                     bool is_return) {
    const struct kernel_place *place = &data->place;
    const struct code_place *code = code_of(context->arena, data);
    if (code && !btf_describes(place)) {
        cvariable_list variables = code_place_variables(code);
        struct cvariable result;
        if (is_return && code_place_result(code, &result))
            vector_push(context->arena, &variables, result);
        return variables;
    }
    if (!place->is_entry || !place->btf_id)
        return (cvariable_list){0};
    cvariable_list variables = variables_from_btf(context, data, is_return);
    if (code && !is_return)
        add_locals(context->arena, data, &variables);
    return variables;
}

cvariable_list kernel_site_variables(struct probe_context *context, const struct site *site) {
    struct kernel_site *data = site->data;
    bool is_return = is_return_site(site);
    if (!data->variables[is_return]) {
        cvariable_list variables = list_variables(context, data, is_return);
        withhold_result(data->place.copy, &variables);
        data->variables[is_return] = arena_copy(context->arena, &variables, sizeof variables);
    }
    return *data->variables[is_return];
}

bool kernel_site_global(struct probe_context *context, const struct site *site, const char *name,
                        struct cvariable *variable) {
    const struct code_place *code = code_of(context->arena, site->data);
    const char *why;
    return code ? code_place_global(code, name, variable)
                : target_find_variable(context->target, site->image, name, NULL, variable, &why);
}

const char *kernel_site_missing_variable_hint(struct probe_context *context, const struct site *site) {
    const struct kernel_place *place = &((const struct kernel_site *)site->data)->place;
    if (image_has_dwarf(place->image))
        return NULL;
    const char *missing = place->btf_id ? "BTF has only parameters; for locals and globals"
                                        : "BTF does not describe this function; for its variables";
    return arena_printf(context->arena, "%s, %s", missing, kernel_debug_package_hint(context->target));
}
