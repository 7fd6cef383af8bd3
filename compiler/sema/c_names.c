#include "compiler/sema/c_expressions.h"

#include <string.h>

const char *without_c_comments(struct arena *arena, const char *text) {
    char *copy = arena_strdup(arena, text);
    for (char *at = copy; (at = strchr(at, '/')); at++) {
        char *end = at[1] == '/' ? strchrnul(at, '\n') : at[1] == '*' ? strstr(at + 2, "*/") : NULL;
        if (end)
            memset(at, ' ', (size_t)(end - at) + (at[1] == '*' ? strlen("*/") : 0));
        else if (at[1] == '*')
            break;
    }
    return copy;
}

static const char *after_blanks(const char *text) {
    return text + strspn(text, " \t");
}

/* Reads the #define lines of the script's top-level C. No #if is evaluated, so a definition that may depend
 * on one gives way to the headers' own, and a name with two definitions expands to nothing, which is no
 * expression. */
static void read_definitions(struct sema *sema) {
    struct arena *arena = sema->arena;
    dictionary_put(arena, &sema->c_definitions, "", sema); /* so that it is not filled again */
    vector_each (block, &sema->script->embedded) {
        char *rest = (char *)without_c_comments(arena, (*block)->text);
        int conditions = 0;
        for (const char *line; (line = strsep(&rest, "\r\n"));) {
            line = after_blanks(line);
            line = *line == '#' ? after_blanks(line + 1) : "";
            conditions +=
                (strncmp(line, "if", strlen("if")) == 0) - (strncmp(line, "endif", strlen("endif")) == 0);
            if (strncmp(line, "define", strlen("define")) != 0)
                continue;
            line = after_blanks(line + strlen("define"));
            const char *name = arena_strndup(arena, line, c_word_length(line));
            const char *expansion = line + strlen(name);
            if (conditions && target_find_macro(sema->probes->target, name))
                continue;
            bool is_plain = *expansion != '(' && !strchr(expansion, '$');
            dictionary_put(
                arena, &sema->c_definitions, name,
                (void *)(is_plain && !dictionary_get(&sema->c_definitions, name) ? expansion : ""));
        }
    }
}

static const char *find_option_definition(const struct options *options, const char *name) {
    size_t length = strlen(name);
    vector_each (definition, &options->definitions)
        if (strncmp(*definition, name, length) == 0 && strchr("=", (*definition)[length]))
            return (*definition)[length] ? *definition + length + 1 : "1";
    return NULL;
}

static const char *const kernel_macros[][2] = {
    {"IS_ERR", "((unsigned long)($) >= -4095UL)"},
    {"MAJOR", "((unsigned int)(($) >> MINORBITS))"},
    {"MINOR", "((unsigned int)(($) & 0xfffff))"},
    {"PAGE_MASK", "(~(PAGE_SIZE - 1))"},
    {"PTR_ERR", "((long)($))"},
    {"S_ISBLK", "((($) & S_IFMT) == S_IFBLK)"},
    {"S_ISCHR", "((($) & S_IFMT) == S_IFCHR)"},
    {"S_ISDIR", "((($) & S_IFMT) == S_IFDIR)"},
    {"S_ISFIFO", "((($) & S_IFMT) == S_IFIFO)"},
    {"S_ISLNK", "((($) & S_IFMT) == S_IFLNK)"},
    {"S_ISREG", "((($) & S_IFMT) == S_IFREG)"},
    {"S_ISSOCK", "((($) & S_IFMT) == S_IFSOCK)"},
};

static bool find_limit(const struct options *options, const char *name, int64_t *value) {
#define LIMIT_ROW(limit, initial, least, most) {#limit, options->limits.limit},
    const struct {
        const char *name;
        int64_t value;
    } known[] = {LIMITS(LIMIT_ROW){"STP_SKIP_BADVARS", options->skip_bad_variables}};
#undef LIMIT_ROW
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (strcmp(known[i].name, name) == 0) {
            *value = known[i].value;
            return true;
        }
    return false;
}

const char *find_c_macro(struct sema *sema, const char *name, struct location from) {
    int64_t limit;
    if (find_limit(sema->options, name, &limit))
        return NULL;
    /* The user's definitions must not change what the built-in tapsets mean. */
    if (!is_built_in(from)) {
        if (!sema->c_definitions.count)
            read_definitions(sema);
        const char *own = find_option_definition(sema->options, name);
        if (own || (own = dictionary_get(&sema->c_definitions, name)))
            return own;
    }
    for (size_t i = 0; i < COUNT_OF(kernel_macros); i++)
        if (strcmp(kernel_macros[i][0], name) == 0)
            return kernel_macros[i][1];
    return target_find_macro(sema->probes->target, name);
}

static struct c_value constant_value(struct arena *arena, struct location location, int64_t number) {
    bool is_unsigned_int = number > INT32_MAX && number <= UINT32_MAX;
    return (struct c_value){node_number(arena, location, number),
                            number != (int32_t)number && !is_unsigned_int, is_unsigned_int};
}

static struct c_value find_parameter(struct binder *binder, const char *name, struct location location) {
    struct variable *local = dictionary_get(&binder->locals, name);
    if (!local || local->index >= binder->function->parameter_count || local->type == TYPE_STRING)
        return (struct c_value){0};
    return (struct c_value){variable_node(binder->sema->arena, local, location), .is_long = true};
}

static struct node *library_constant(struct sema *sema, const char *name, struct location location) {
    struct node *call =
        library_call(sema->arena, arena_printf(sema->arena, "__const_%s", name), location, NULL);
    return functions_of_call(sema, call).count ? call : NULL;
}

struct c_value find_c_value(struct binder *binder, const char *name, struct location location) {
    struct sema *sema = binder->sema;
    if (strncmp(name, C_PARAMETER_PREFIX, strlen(C_PARAMETER_PREFIX)) == 0)
        return find_parameter(binder, name + strlen(C_PARAMETER_PREFIX), location);
    int64_t number = 0;
    if (find_limit(sema->options, name, &number))
        return constant_value(sema->arena, location, number);
    struct node *call = library_constant(sema, name, location);
    bool is_unsigned_long = strcmp(name, "PAGE_SIZE") == 0;
    if (call)
        return (struct c_value){bind_call(binder, call), is_unsigned_long, is_unsigned_long};
    if (target_find_enumerator(sema->probes->target, name, &number))
        return constant_value(sema->arena, location, number);
    return (struct c_value){0};
}

bool is_c_constant(struct sema *sema, const char *name, struct location from) {
    int64_t number;
    return find_limit(sema->options, name, &number) || find_c_macro(sema, name, from) ||
           library_constant(sema, name, from) || target_find_enumerator(sema->probes->target, name, &number);
}
