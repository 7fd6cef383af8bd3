/* Finds where a clone or an inlined copy keeps the arguments that the whole function would get in
 * registers. */
#include "compiler/target/architecture.h"
#include "compiler/target/dwarf.h"

void code_place_arguments(const struct code_place *place, const char **arguments) {
    Dwarf_Die function = place->instance->die, origin;
    if (!die_reference(&function, DW_AT_abstract_origin, &origin))
        origin = function;
    /* A large result may be returned through a hidden first argument, which would shift the others. */
    const struct ctype *result = dwarf_type_of(place->image, &function);
    if (result->kind == CTYPE_STRUCT || result->kind == CTYPE_UNION)
        return;
    cvariable_list variables = code_place_variables(place);
    unsigned count = 0;
    each_child (child, &origin) {
        if (dwarf_tag(child) != DW_TAG_formal_parameter)
            continue;
        struct cvariable declared = describe_variable(place->image, child);
        if (count == ARGUMENT_REGISTERS || words_of(declared.type) != 1 ||
            (declared.type->kind != CTYPE_INTEGER && declared.type->kind != CTYPE_POINTER))
            return;
        const struct cvariable *located = find_variable_named(&variables, declared.name);
        if (located && located->is_parameter && !located->in_memory && !arguments[count])
            arguments[count] = located->expression;
        count++;
    }
}
