/* Binds calls: of script functions, of the print families, of intrinsics and of routines. */
#include "compiler/abi/format.h"
#include "compiler/sema/remedies.h"
#include "compiler/sema/traits.h"
#include "compiler/target/btf.h"
#include "compiler/target/kernel_code.h"
#include "compiler/target/vmcoreinfo.h"
#include "compiler/text/format.h"
#include "compiler/text/names.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* A signature such as "s:sL" gives the result and then the parameters: l is a long, s is a string, L and S
 * are literals of those types, and * is any type. */
struct intrinsic {
    const char *name, *signature;
    enum builtin builtin;
    struct node *(*fold)(struct binder *binder, struct node *call); /* replaces the call, for BUILTIN_NONE */
};

/* Gives the address of a kernel symbol. If the kernel hides the address, the call becomes a __refuse, which
 * is an error only if a handler can reach it. */
static struct node *fold_kernel_symbol(struct binder *binder, struct node *call) {
    struct arena *arena = binder->sema->arena;
    struct target *target = binder->sema->probes->target;
    const char *name = call->list.items[0]->text, *why = target_why_hidden(target, name);
    if (!why)
        return node_number(arena, call->location, (int64_t)target_symbol_address(target, name));
    struct node *refusal =
        intrinsic_call(binder, "__refuse", call->location, node_string(arena, call->location, why), NULL);
    refusal->meaning->signature = call->meaning->signature;
    return refusal;
}

static struct node *fold_kernel_calls(struct binder *binder, struct node *call) {
    return node_number(binder->sema->arena, call->location,
                       kernel_function_calls(binder->sema->probes->target, call->list.items[0]->text,
                                             call->list.items[1]->text));
}

static struct node *fold_kernel_config(struct binder *binder, struct node *call) {
    return node_string(binder->sema->arena, call->location,
                       target_config(binder->sema->probes->target, call->list.items[0]->text));
}

/* Gives a list for __name_of, for an enum whose values differ between kernels. */
static struct node *fold_enumerators(struct binder *binder, struct node *call) {
    return node_string(binder->sema->arena, call->location,
                       btf_list_enumerators(target_kernel(binder->sema->probes->target),
                                            call->list.items[0]->text, call->list.items[1]->text));
}

static struct node *fold_vmcoreinfo(struct binder *binder, struct node *call) {
    return node_number(binder->sema->arena, call->location,
                       (int64_t)target_vmcoreinfo(binder->sema->probes->target, call->list.items[0]->text));
}

static struct node *fold_output_format(struct binder *binder, struct node *call) {
    return node_string(binder->sema->arena, call->location,
                       output_format_name(binder->sema->options->format));
}

static struct node *fold_serves_metrics(struct binder *binder, struct node *call) {
    return node_number(binder->sema->arena, call->location, binder->sema->options->serves_metrics);
}

static struct node *fold_page_shift(struct binder *binder, struct node *call) {
    return node_number(binder->sema->arena, call->location, __builtin_ctz(getpagesize()));
}

static struct node *fold_pid_namespace(struct binder *binder, struct node *call) {
    const ino_t initial_namespace = 0xeffffffc; /* PROC_PID_INIT_INO */
    struct stat own = {0};
    bool is_nested = stat("/proc/self/ns/pid", &own) == 0 && own.st_ino != initial_namespace;
    return node_number(binder->sema->arena, call->location, is_nested ? (int64_t)own.st_ino : 0);
}

static struct node *fold_argument_count(struct binder *binder, struct node *call) {
    return node_number(binder->sema->arena, call->location, (int64_t)binder->sema->options->arguments.count);
}

/* Builds an expression that selects the script argument `index` by binary search, among those from `first` to
 * `last`. Arguments count from 1. */
static struct node *choose_argument(struct sema *sema, const struct node *index, size_t first, size_t last) {
    const string_list *arguments = &sema->options->arguments;
    if (first == last)
        return node_string(sema->arena, index->location,
                           first >= 1 && first <= arguments->count ? arguments->items[first - 1] : "");
    size_t middle = (first + last) / 2;
    struct node *choice = node_new(sema->arena, NODE_CONDITIONAL, index->location);
    choice->condition = node_binary(sema->arena, OP_LESS_EQUAL, node_clone(sema->arena, index),
                                    node_number(sema->arena, index->location, (int64_t)middle));
    choice->then = choose_argument(sema, index, first, middle);
    choice->otherwise = choose_argument(sema, index, middle + 1, last);
    return choice;
}

static struct node *fold_argument(struct binder *binder, struct node *call) {
    return choose_argument(binder->sema, call->list.items[0], 0, binder->sema->options->arguments.count + 1);
}

static const struct intrinsic intrinsics[] = {
    {"__argument", "s:l", BUILTIN_NONE, fold_argument},
    {"__argument_count", "l:", BUILTIN_NONE, fold_argument_count},
    {"__asks_about_task", "l:", BUILTIN_ASKS_ABOUT_TASK, NULL},
    {"__bounded", "s:sL", BUILTIN_BOUNDED, NULL},
    {"__container_names", "s:", BUILTIN_NONE, fold_container_names},
    {"__context", "l:l", BUILTIN_CONTEXT, NULL},
    {"__context_address", "l:", BUILTIN_CONTEXT_ADDRESS, NULL},
    {"__enumerators", "s:SS", BUILTIN_NONE, fold_enumerators},
    {"__kernel_calls", "l:SS", BUILTIN_NONE, fold_kernel_calls},
    {"__kernel_config", "s:S", BUILTIN_NONE, fold_kernel_config},
    {"__function_address", "l:", BUILTIN_FUNCTION_ADDRESS, NULL},
    {"__kernel_stack", "l:l", BUILTIN_KERNEL_STACK, NULL},
    {"__kernel_symbol", "l:S", BUILTIN_NONE, fold_kernel_symbol},
    {"__vmcoreinfo", "l:S", BUILTIN_NONE, fold_vmcoreinfo},
    {"__leave_handler", "l:", BUILTIN_LEAVE, NULL},
    {"__length", "l:s", BUILTIN_LENGTH, NULL},
    {"__mapped_id", "l:Sl", BUILTIN_NONE, fold_mapped_id},
    {"__or_else", "*:**", BUILTIN_OR_ELSE, NULL},
    {"__output_format", "s:", BUILTIN_NONE, fold_output_format},
    {"__page_shift", "l:", BUILTIN_NONE, fold_page_shift},
    {"__per_cpu_offset", "l:S", BUILTIN_NONE, fold_per_cpu_offset},
    {"__pid_namespace", "l:", BUILTIN_NONE, fold_pid_namespace},
    {"__pid_set", "l:S", BUILTIN_PID_SET, NULL},
    {"__pid_set_has", "l:ll", BUILTIN_PID_SET_HAS, NULL},
    {"__raise", "*:s", BUILTIN_RAISE, NULL},
    {"__refuse", "*:S", BUILTIN_REFUSE, NULL},
    {"__serves_metrics", "l:", BUILTIN_NONE, fold_serves_metrics},
    {"__setting", "l:S", BUILTIN_SETTING, NULL},
    {"__site_bits", "l:S", BUILTIN_SITE_BITS, NULL},
    {"__site_number", "l:S", BUILTIN_SITE_NUMBER, NULL},
    {"__site_string", "s:S", BUILTIN_SITE_STRING, NULL},
    {"__target_number", "l:S", BUILTIN_NONE, fold_target_number},
    {"__unsigned_divide", "l:ll", BUILTIN_UNSIGNED_DIVIDE, NULL},
    {"__unsigned_less", "l:ll", BUILTIN_UNSIGNED_LESS, NULL},
    {"__unsigned_remainder", "l:ll", BUILTIN_UNSIGNED_REMAINDER, NULL},
};

static const struct intrinsic *find_intrinsic(const char *name) {
    for (size_t i = 0; i < COUNT_OF(intrinsics) && name[0] == '_'; i++)
        if (strcmp(intrinsics[i].name, name) == 0)
            return &intrinsics[i];
    return NULL;
}

static const struct routine *find_routine(const char *name) {
    for (size_t i = 0; i < ROUTINE_COUNT && name[0] == '_' && name[1] == '_'; i++)
        if (routines[i].signature && strcmp(routines[i].name, name + 2) == 0)
            return &routines[i];
    return NULL;
}

/* Returns what follows "print" in a name of the print families, such as "ln" for sprintln. Returns NULL for
 * other names. */
static const char *print_variant(const char *name) {
    static const char *const variants[] = {"", "ln", "f", "d", "dln"};
    if (strcmp(name, "__element") == 0)
        return "";
    name += name[0] == 's';
    for (size_t i = 0; i < COUNT_OF(variants) && strncmp(name, "print", strlen("print")) == 0; i++)
        if (strcmp(name + strlen("print"), variants[i]) == 0)
            return variants[i];
    return NULL;
}

/* A script's own function hides an intrinsic of the same name. Nothing hides the print families, which are
 * part of the language. */
static bool hides_intrinsic(struct sema *sema, const struct node *call) {
    return call->text[0] == '_' && calls_own_function(sema, call);
}

bool is_pure_builtin(struct sema *sema, const struct node *call, bool *is_builtin) {
    const char *name = call->text;
    const struct intrinsic *intrinsic = find_intrinsic(name);
    const struct routine *routine = find_routine(name);
    *is_builtin = (intrinsic || routine || print_variant(name)) && !hides_intrinsic(sema, call);
    if (intrinsic)
        return intrinsic->builtin != BUILTIN_RAISE && intrinsic->builtin != BUILTIN_LEAVE;
    return routine ? routine->flags & ROUTINE_PURE : name[0] == 's';
}

static void check_arguments(struct sema *sema, struct node *call, const char *signature) {
    const char *letters = signature + strlen("l:");
    if (strlen(letters) != call->list.count)
        sema_fail(sema, call->location, NULL, "%s takes %zu arguments, not %zu", call->text, strlen(letters),
                  call->list.count);
    vector_each (argument, &call->list) {
        char letter = *letters++;
        if (strchr("LSn", letter) && (*argument)->kind != (letter == 'L' ? NODE_NUMBER : NODE_STRING))
            sema_fail(sema, (*argument)->location, NULL, "%s needs a %s literal here", call->text,
                      letter == 'L' ? "number" : "string");
        if (letter != 'n')
            continue;
        size_t longest = 0;
        const char *why = compile_names(sema->arena, (*argument)->text,
                                        &meaning_of(sema->arena, *argument)->table, &longest);
        if (why)
            sema_fail(sema, (*argument)->location, NULL, "%s", why);
        call->meaning->longest_name = (unsigned)longest;
    }
}

/* Binds a call of an intrinsic or a routine, whose arguments are bound already. Returns NULL if the name is
 * neither. */
static struct node *resolve_intrinsic(struct binder *binder, struct node *call) {
    const struct intrinsic *intrinsic = find_intrinsic(call->text);
    const struct routine *routine = find_routine(call->text);
    if (!intrinsic && !routine)
        return NULL;
    struct meaning *meaning = meaning_of(binder->sema->arena, call);
    meaning->builtin = intrinsic ? intrinsic->builtin : BUILTIN_ROUTINE;
    meaning->signature = intrinsic ? intrinsic->signature : routine->signature;
    meaning->routine = routine ? (enum routine_id)(routine - routines) : 0;
    check_arguments(binder->sema, call, meaning->signature);
    if (meaning->builtin == BUILTIN_OR_ELSE)
        meaning->ctype = ctype_of(call->list.items[0]);
    return intrinsic && intrinsic->fold ? intrinsic->fold(binder, call) : call;
}

struct node *library_call(struct arena *arena, const char *name, struct location location,
                          struct node *argument) {
    struct node *call = node_new(arena, NODE_CALL, location);
    call->text = name;
    call->is_built_in = true;
    if (argument)
        vector_push(arena, &call->list, argument);
    return call;
}

struct node *intrinsic_call(struct binder *binder, const char *name, struct location location,
                            struct node *first, struct node *second) {
    struct node *call = library_call(binder->sema->arena, name, location, first);
    if (second)
        vector_push(binder->sema->arena, &call->list, second);
    return resolve_intrinsic(binder, call);
}

static const char *take_literal(struct sema *sema, struct node *call, const char *what) {
    if (!call->list.count || call->list.items[0]->kind != NODE_STRING)
        sema_fail(sema, call->list.count ? call->list.items[0]->location : call->location,
                  strcmp(what, "format") == 0
                      ? "write printf(\"%s\\n\", text), or println(value) for a value of any type"
                      : NULL,
                  "the %s of %s must be a string literal", what, call->text);
    return call->list.items[0]->text;
}

static void read_format(struct sema *sema, struct node *call) {
    format_pieces *format = &call->meaning->format;
    const char *why = parse_format(sema->arena, take_literal(sema, call, "format"), format);
    if (why)
        sema_fail(sema, call->list.items[0]->location, remedy_for_format(call->list.items[0]->text), "%s",
                  why);
    vector_each (piece, format)
        if ((piece->conversion & CONVERSION_FILTERED) && call->meaning->builtin == BUILTIN_SPRINT)
            sema_fail(sema, call->list.items[0]->location, NULL,
                      "a filter such as %%{time}d works only in printf");
    size_t needed = 0;
    vector_each (piece, format)
        needed +=
            (size_t)(piece->conversion != 0) + piece->width_from_argument + piece->precision_from_argument;
    if (needed != call->list.count - 1)
        sema_fail(sema, call->location, remedy_for_format(call->list.items[0]->text),
                  "the format needs %zu argument%s, not %zu", needed, needed == 1 ? "" : "s",
                  call->list.count - 1);
}

/* Makes a format for a call that has none, such as print, println or printd. The types of the values decide
 * the conversions later. */
static void make_format(struct sema *sema, struct node *call, const char *variant) {
    const char *delimiter = variant[0] == 'd' ? take_literal(sema, call, "delimiter") : "";
    size_t values = call->list.count - (variant[0] == 'd');
    bool ends_line = strstr(variant, "ln");
    if (variant[0] == 'd' ? values < 2 : !values && !ends_line)
        sema_fail(sema, call->location, NULL, "%s needs %s", call->text,
                  variant[0] == 'd' ? "a delimiter and at least two values" : "a value");
    for (size_t i = 0; i < values; i++)
        vector_push(sema->arena, &call->meaning->format,
                    (struct format_piece){.text = delimiter,
                                          .text_length = i ? strlen(delimiter) : 0,
                                          .conversion = CONVERSION_BY_TYPE});
    if (ends_line && !(values == 1 && is_histogram(call->list.items[0])))
        vector_push(sema->arena, &call->meaning->format,
                    (struct format_piece){.text = "\n", .text_length = 1});
}

struct node *resolve_print(struct sema *sema, struct node *call) {
    const char *variant = print_variant(call->text);
    meaning_of(sema->arena, call)->builtin = call->text[0] == 's' ? BUILTIN_SPRINT : BUILTIN_PRINT;
    if (variant[0] == 'f')
        read_format(sema, call);
    else
        make_format(sema, call, variant);
    call->meaning->first_value = variant[0] == 'f' || variant[0] == 'd';
    return call;
}

static bool follows_pointer(const struct node *node, const char *name) {
    if (!node)
        return false;
    if ((node->kind == NODE_MEMBER || node->kind == NODE_INDEX) && node->left->kind == NODE_NAME &&
        strcmp(node->left->text, name) == 0)
        return true;
    for (size_t i = 0; i < COUNT_OF(node->child); i++)
        if (follows_pointer(node->child[i], name))
            return true;
    vector_each (item, &node->list)
        if (follows_pointer(*item, name))
            return true;
    return false;
}

/* Returns the C type of an argument if the function applies -> or [] to that parameter, and otherwise
 * NULL. */
static const struct ctype *passed_ctype(const struct function_declaration *declaration,
                                        const struct node *call, size_t index) {
    const struct ctype *ctype = ctype_of(call->list.items[index]);
    return ctype && follows_pointer(declaration->body, declaration->parameters.items[index].name) ? ctype
                                                                                                  : NULL;
}

/* `next` passes the original arguments to the next overload, so this copies each parameter that the body
 * assigns. */
static void keep_arguments(struct binder *binder, struct node *prologue, const struct node *body) {
    struct arena *arena = binder->sema->arena;
    for (size_t i = 0; i < binder->function->parameter_count; i++) {
        struct variable *kept = binder->function->locals.items[i];
        struct node *parameter = variable_node(arena, kept, kept->location);
        if (binder->overloads.count && assigns_to(body, parameter)) {
            kept = add_local(binder, arena_printf(arena, "__passed_%s", kept->name), kept->location);
            vector_push(arena, &prologue->list, assignment_statement(arena, kept, parameter));
        }
        vector_push(arena, &binder->original_arguments, kept);
    }
}

static void bind_function(struct binder *binder, const struct function_declaration *declaration,
                          const struct node *call) {
    struct sema *sema = binder->sema;
    struct function *function = binder->function;
    function->result.type = declaration->type;
    function->result.typed_at = declaration->location;
    vector_each (parameter, &declaration->parameters) {
        if (dictionary_get(&binder->locals, parameter->name))
            sema_fail(sema, parameter->location, NULL, "parameter '%s' is declared twice", parameter->name);
        struct variable *local = add_local(binder, parameter->name, parameter->location);
        local->type = parameter->type;
        local->typed_at = parameter->location;
        local->ctype = passed_ctype(declaration, call, function->parameter_count++);
    }
    struct node *body = node_clone(sema->arena, declaration->body);
    if (!is_built_in(declaration->location))
        prune_unread(sema, body);
    function->body = node_new(sema->arena, NODE_BLOCK, body->location);
    keep_arguments(binder, function->body, body);
    body = bind_statement(binder, body);
    if (function->body->list.count)
        vector_push(sema->arena, &function->body->list, body);
    else
        function->body = body;
}

struct node *call_overloads(struct binder *binder, struct node *call, declaration_list overloads) {
    struct sema *sema = binder->sema;
    const struct function_declaration *declaration = overloads.items[0];
    struct binder *top = NULL;
    vector_each (overload, &overloads)
        if (summarize_function(sema, *overload).depends_on_probe)
            top = binder->top;
    const char *key = pointer_key(sema->arena, declaration);
    if (top)
        key = arena_printf(sema->arena, "%s@%p", key, (void *)top->handler);
    for (size_t i = 0; i < call->list.count; i++)
        if (passed_ctype(declaration, call, i))
            key = arena_printf(sema->arena, "%s,%zu:%p", key, i,
                               (const void *)passed_ctype(declaration, call, i));

    struct function *function = dictionary_get(&sema->instances, key);
    if (!function) {
        function = new_function(sema, declaration->name, declaration->location);
        function->gives_thread_id =
            is_built_in(declaration->location) && has_trait(sema->syntax->library, "__thread_id_functions",
                                                            declaration->name, declaration->parameters.count);
        dictionary_put(sema->arena, &sema->instances, key, function);
        use_file(sema, declaration->script);
        struct binder callee = {.sema = sema,
                                .function = function,
                                .handler = top ? top->handler : NULL,
                                .top = top,
                                .overloads = {overloads.items + 1, overloads.count - 1, 0},
                                .is_function = true};
        struct location outer = sema->called_from;
        if (!is_library_location(call->location))
            sema->called_from = call->location;
        bind_function(&callee, declaration, call);
        sema->called_from = outer;
    }
    meaning_of(sema->arena, call)->function = function;
    call->meaning->ctype = function->result.ctype;
    return call;
}

static const char *describe_parameters(struct arena *arena, const struct function_declaration *function) {
    const char *list = "";
    vector_each (parameter, &function->parameters)
        list = arena_printf(arena, "%s%s%s", list, *list ? ", " : "", parameter->name);
    return arena_printf(arena, "it is called as %s(%s)", function->name, list);
}

_Noreturn static void fail_unknown_function(struct sema *sema, const struct node *call) {
    declaration_list others = find_functions(sema, call->text, -1, call->location);
    const char *remedy = remedy_for_function(call->text);
    if (!others.count)
        sema_fail(sema, call->location, remedy ? remedy : suggest_function(sema, call->text),
                  "there is no function '%s'", call->text);
    const char *arities = arena_printf(sema->arena, "%zu", others.items[0]->parameters.count);
    for (size_t i = 1; i < others.count; i++)
        if (others.items[i]->parameters.count != others.items[i - 1]->parameters.count)
            arities = arena_printf(sema->arena, "%s or %zu", arities, others.items[i]->parameters.count);
    sema_fail(sema, call->location,
              remedy && is_built_in(others.items[0]->location)
                  ? remedy
                  : describe_parameters(sema->arena, others.items[0]),
              "function '%s' takes %s argument%s, not %zu", call->text, arities,
              strcmp(arities, "1") == 0 ? "" : "s", call->list.count);
}

struct node *bind_call(struct binder *binder, struct node *call) {
    bool is_own = hides_intrinsic(binder->sema, call);
    const char *variant = is_own ? NULL : print_variant(call->text);
    /* Report an unknown function before binding its arguments. In len(array), the error about the array would
     * hide the real mistake. */
    if (!variant && call->text[0] != '_' && !is_built_in(call->location) &&
        !functions_of_call(binder->sema, call).count)
        fail_unknown_function(binder->sema, call);
    vector_each (argument, &call->list)
        *argument = variant && variant[0] != 'f' && names_histogram(*argument)
                        ? bind_histogram(binder, *argument)
                        : bind_expression(binder, *argument);
    if (variant)
        return bind_row(binder, resolve_print(binder->sema, call));
    struct node *intrinsic = is_own ? NULL : resolve_intrinsic(binder, call);
    if (intrinsic)
        return intrinsic;
    declaration_list overloads = functions_of_call(binder->sema, call);
    if (!overloads.count)
        fail_unknown_function(binder->sema, call);
    return call_overloads(binder, call, overloads);
}
