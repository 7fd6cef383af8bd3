/* Turns a row of the table of calls into script text for its variables. */
#include "compiler/probes/syscall/variables.h"

#include <string.h>

static const char looping_argstr[] = "__syscall_argstr()";

static const char *fill_in_argument(struct arena *arena, const char *text,
                                    const struct syscall_argument *argument, const char *value) {
    int index = (int)argument->word;
    struct argument_words words = {.own = arena_printf(arena, "__syscall_word(%d)", index),
                                   .previous = arena_printf(arena, "__syscall_word(%d)", index - 1),
                                   .next = arena_printf(arena, "__syscall_word(%d)", index + 1),
                                   .used_length = "0"};
    return fill_in_words(arena, text, &words, value);
}

static const char *value_of(struct arena *arena, const struct syscall_argument *argument) {
    return fill_in_argument(arena, argument_types[argument->kind->type].value, argument, "");
}

static const char *text_of(struct arena *arena, const struct syscall_argument *argument, const char *value) {
    const struct argument_kind *kind = argument->kind;
    const char *text = kind->text;
    if (kind->style == STYLE_NAMED)
        text = arena_printf(arena, "__syscall_%s($v)", kind->name);
    if (kind->style == STYLE_RECORD)
        text = arena_printf(arena, "__syscall_record($v, \"%s\")", text);
    if (kind->style == STYLE_RECORD || kind->style == STYLE_MEMORY)
        text = arena_printf(arena, "($v ? __or_else(%s, __syscall_unreadable($v)) : \"NULL\")", text);
    return fill_in_argument(arena, text, argument, value);
}

static void define(struct arena *arena, struct script_variables *variables, const char *name,
                   const char *text) {
    if (!dictionary_get(&variables->texts, name))
        vector_push(arena, &variables->names, name);
    dictionary_put(arena, &variables->texts, name, (void *)text);
}

static void define_argument(struct arena *arena, struct script_variables *variables,
                            const struct syscall_argument *argument, const char *value) {
    const struct argument_kind *kind = argument->kind;
    const char *name = argument->name;
    bool is_address = kind->type == ARGUMENT_POINTER || kind->type == ARGUMENT_STRING;
    define(arena, variables, is_address ? arena_printf(arena, "%s_uaddr", name) : name, value);
    if (kind->type == ARGUMENT_STRING) {
        define(arena, variables, name, text_of(arena, argument, value));
        define(arena, variables, arena_printf(arena, "%s_unquoted", name),
               arena_printf(arena, "__syscall_unquoted(%s)", value));
    } else if (kind->style != STYLE_NUMBER && kind->style != STYLE_FURTHER) {
        define(arena, variables, arena_printf(arena, "%s_str", name), text_of(arena, argument, value));
    }
}

static void define_listed(struct arena *arena, struct script_variables *variables, const struct syscall *call,
                          const char *list) {
    const char *values[SYSCALL_WORDS + 1] = {NULL};
    for (size_t i = 0; list && i < call->arguments.count; i++)
        values[i] = arena_printf(arena, "%zu%s", i, value_of(arena, &call->arguments.items[i]));

    string_list definitions = split_words(arena, list);
    vector_each (definition, &definitions) {
        char *text = (char *)*definition, *name = strsep(&text, "=");
        const char *other = dictionary_get(&variables->texts, text);
        define(arena, variables, name, other ? other : fill_in(arena, text, values));
    }
}

static const char *argstr_of(struct arena *arena, const struct syscall *call) {
    const char *all = NULL;
    vector_each (argument, &call->arguments) {
        if (!is_shown(argument->kind))
            continue;
        if (argument->kind->text && strstr(argument->kind->text, "$u"))
            return looping_argstr;
        const char *text = text_of(arena, argument, value_of(arena, argument));
        if (!all)
            all = arena_printf(arena, "(%s)", text);
        else if (argument->kind->style == STYLE_FURTHER)
            all = arena_printf(arena, "%s . (%s)", all, text);
        else
            all = arena_printf(arena, "%s . \", \" . (%s)", all, text);
    }
    return all ? all : "\"\"";
}

static const char *number_text(bool returning) {
    return returning ? "__saved_syscall_number(__context(0))" : "__context(1)";
}

static void define_entry_variables(struct arena *arena, struct script_variables *variables,
                                   const struct syscall *call) {
    vector_each (argument, &call->arguments)
        define_argument(arena, variables, argument, value_of(arena, argument));
    define_listed(arena, variables, call, call->row->variables);
}

/* Defines the path variables again at the return. The kernel has read the paths by then, so their pages are
 * present even if they were not at the entry. */
static void define_return_variables(struct arena *arena, struct script_variables *variables,
                                    const struct syscall *call) {
    vector_each (argument, &call->arguments) {
        if (!argument->kind->is_path)
            continue;
        const char *value = value_of(arena, argument);
        if (call->row->replaces_registers)
            value = arena_printf(arena, "__syscall_path_at_return(%s)", value);
        define_argument(arena, variables, argument, value);
    }
    define_listed(arena, variables, call, call->row->return_variables);
}

static const char *const common_names[] = {"name", "kernel_name", "syscall_nr", "argstr", "retval", "retstr"};

const char *common_variable(struct arena *arena, const struct syscall *call, bool returning, bool shared,
                            const char *name) {
    if (strcmp(name, "syscall_nr") == 0)
        return number_text(returning);
    if (strcmp(name, "name") == 0)
        return call ? "__site_string(\"syscall\")"
                    : arena_printf(arena, "__syscall_name_or_number(%s)", number_text(returning));
    if (returning && strcmp(name, "retval") == 0)
        return "__context(1)";
    if (!call)
        return NULL;
    if (strcmp(name, "kernel_name") == 0)
        return "__site_string(\"kernel_name\")";
    if (returning && strcmp(name, "retstr") == 0)
        return "return_str(__site_number(\"result_format\"), __context(1))";
    if (strcmp(name, "argstr") != 0)
        return NULL;
    const char *argstr = shared ? looping_argstr : argstr_of(arena, call);
    return returning ? arena_printf(arena, "__syscall_has_lost_arguments() ? \"\" : %s", argstr) : argstr;
}

bool may_have_variable(const struct syscall *call, bool returning, const char *name) {
    vector_each (argument, &call->arguments)
        if (strncmp(name, argument->name, strlen(argument->name)) == 0)
            return true;
    const char *listed = returning ? call->row->return_variables : call->row->variables;
    return listed && strstr(listed, name);
}

struct script_variables syscall_script_variables(struct arena *arena, const struct syscall *call,
                                                 bool returning, bool shared) {
    struct script_variables variables = {0};
    if (call)
        (returning ? define_return_variables : define_entry_variables)(arena, &variables, call);
    for (size_t i = 0; i < COUNT_OF(common_names); i++) {
        const char *text = common_variable(arena, call, returning, shared, common_names[i]);
        if (text)
            define(arena, &variables, common_names[i], text);
    }
    return variables;
}

/* `pointee` may be NULL, or a type that this kernel lacks. */
static const struct ctype *find_type(struct target *target, const char *name, const char *pointee) {
    const char *why;
    const struct ctype *type = pointee ? target_find_type(target, NULL, pointee, NULL, &why) : NULL;
    return type ? ctype_pointer_to(type) : target_find_type(target, NULL, name, NULL, &why);
}

cvariable_list syscall_c_variables(struct arena *arena, struct target *target, const struct syscall *call,
                                   bool returning) {
    cvariable_list variables = {0};
    for (size_t i = 0; call && i < call->arguments.count; i++) {
        const struct syscall_argument *argument = &call->arguments.items[i];
        const struct argument_kind *kind = argument->kind;
        vector_push(arena, &variables,
                    (struct cvariable){
                        .name = argument->parameter,
                        .type = find_type(target, argument_types[kind->type].c_name,
                                          kind->type == ARGUMENT_STRING ? "char" : kind->pointee),
                        .expression = value_of(arena, argument),
                        .is_parameter = true,
                        .survives_return = !call->row->replaces_registers,
                    });
    }

    /* $regs, $id and $ret are the parameters of the tracepoints sys_enter and sys_exit. */
    const struct {
        const char *name, *expression, *pointee;
        bool present;
    } others[] = {
        {"regs", "__context(0)", "struct pt_regs", true},
        {"id", "__context(1)", NULL, !returning},
        {"ret", "__context(1)", NULL, returning},
        {"return", "__context(1)", NULL, returning},
    };
    for (size_t i = 0; i < COUNT_OF(others); i++)
        if (others[i].present)
            vector_push(arena, &variables,
                        (struct cvariable){.name = others[i].name,
                                           .type = find_type(target, "long", others[i].pointee),
                                           .expression = others[i].expression,
                                           .survives_return = true});
    return variables;
}
