/* Prints the elaborated script, for -p2. */
#include "compiler/sema/model.h"
#include "compiler/syntax/print.h"

static void print_type(FILE *stream, const struct variable *variable) {
    fputs(value_type_name(variable->type), stream);
    if (variable->type == TYPE_STRING)
        fprintf(stream, "(%u)", variable->bound);
}

static void print_variable(FILE *stream, const char *before, const struct variable *variable) {
    fprintf(stream, "%s%s:", before, variable->name);
    print_type(stream, variable);
    for (unsigned i = 0; i < variable->key_count; i++) {
        fputs(i ? ", " : " [", stream);
        print_type(stream, &variable->keys[i]);
    }
    fputs(variable->key_count ? "]" : "", stream);
}

static void print_body(FILE *stream, const struct function *function) {
    for (size_t i = function->parameter_count; i < function->locals.count; i++)
        print_variable(stream, i == function->parameter_count ? " # locals: " : ", ",
                       function->locals.items[i]);
    fputc('\n', stream);
    print_statement(stream, function->body, 0);
    fputc('\n', stream);
}

static void print_reached(FILE *stream, const struct function *caller, bool *is_printed) {
    vector_each (callee, &caller->callees) {
        const struct function *function = *callee;
        if (is_printed[function->index])
            continue;
        is_printed[function->index] = true;
        print_variable(stream, "function ", &function->result);
        fputs(" (", stream);
        for (size_t i = 0; i < function->parameter_count; i++)
            print_variable(stream, i ? ", " : "", function->locals.items[i]);
        fputc(')', stream);
        print_body(stream, function);
        print_reached(stream, function, is_printed);
    }
}

void print_model(FILE *stream, struct arena *arena, const struct model *model) {
    fputs("# globals\n", stream);
    vector_each (global, &model->globals) {
        print_variable(stream, "global ", *global);
        fputc('\n', stream);
    }
    fputs("# functions\n", stream);
    bool *is_printed = arena_array(arena, bool, model->functions.count);
    vector_each (handler, &model->handlers)
        print_reached(stream, (*handler)->function, is_printed);
    fputs("# probes\n", stream);
    vector_each (handler, &model->handlers) {
        vector_each (site, &(*handler)->sites)
            fprintf(stream, "%s%s", site == (*handler)->sites.items ? "probe " : ",\n      ",
                    site->site->point);
        print_body(stream, (*handler)->function);
    }
}
