#include "compiler/front_end.h"

#include "compiler/bpftrace/language.h"
#include "compiler/bpftrace/translate.h"
#include "compiler/syntax/library.h"

#include <stdlib.h>
#include <string.h>

static const char *config_of(void *target, const char *name) {
    return target_config(target, name);
}

struct front_end *front_end_open(struct arena *arena, struct diagnostics *diagnostics,
                                 const struct options *options) {
    struct front_end *front_end = arena_new(arena, struct front_end);
    front_end->options = *options;
    options = &front_end->options;
    struct target *target = target_open(arena, diagnostics, options);
    front_end->probes = (struct probe_context){arena, diagnostics, options, target, NULL, 0};
    front_end->syntax = (struct syntax_context){
        .arena = arena,
        .diagnostics = diagnostics,
        .options = options,
        .kernel_release = target_release(target),
        .architecture = target_architecture(target),
        .kernel_config = config_of,
        .kernel = target,
    };
    library_open(&front_end->syntax);
    return front_end;
}

const struct source *source_of_text(struct arena *arena, const char *name, const char *text) {
    struct source source = {.name = name, .text = text, .length = strlen(text)};
    return arena_copy(arena, &source, sizeof source);
}

static void join_script(struct arena *arena, struct script *script, const struct script *extra) {
#define ADOPT(declarations)                               \
    vector_each (item, &extra->declarations) {            \
        (*item)->script = script;                         \
        vector_push(arena, &script->declarations, *item); \
    }
    ADOPT(globals)
    ADOPT(functions)
    ADOPT(aliases)
#undef ADOPT
    vector_each (probe, &extra->probes)
        vector_push(arena, &script->probes, *probe);
    vector_each (code, &extra->embedded)
        vector_push(arena, &script->embedded, *code);
}

/* Raises a limit as a comment such as "pragma:limit:MAXACTION=5000" in embedded C says, unless -D has set
 * that limit. */
static void apply_limit(struct front_end *front_end, const struct node *code) {
    static const char pragma[] = "pragma:limit:";
    const char *name = strstr(code->text, pragma);
    if (!name)
        return;
    name += strlen(pragma);
    struct options *options = &front_end->options;
#define LIMIT_ROW(limit, initial, least, most) \
    {#limit "=", &options->limits.limit, options->given.limit, least, most},
    const struct {
        const char *start;
        int64_t *value;
        bool is_given;
        int64_t least, most;
    } limits[] = {LIMITS(LIMIT_ROW)};
#undef LIMIT_ROW
    for (size_t i = 0; i < COUNT_OF(limits); i++) {
        size_t length = strlen(limits[i].start);
        int64_t value = strncmp(name, limits[i].start, length) == 0 ? strtoll(name + length, NULL, 10) : -1;
        if (value < limits[i].least || value > limits[i].most)
            continue;
        if (!limits[i].is_given && value > *limits[i].value)
            *limits[i].value = value;
        return;
    }
    fail_at(front_end->syntax.diagnostics, code->location,
            "this pragma needs a limit's name, and a value in its range");
}

const struct script *front_end_parse(struct front_end *front_end, const struct source *source) {
    struct syntax_context *syntax = &front_end->syntax;
    const string_list *extras = &syntax->options->extra_scripts;
    struct script *script = is_bpftrace_script(syntax->options, source)
                                ? bpftrace_translate(syntax, &front_end->probes, source)
                                : parse_user_script(syntax, source);
    for (size_t i = 0; i < extras->count; i++) {
        const char *name = arena_printf(syntax->arena, "<input %zu>", i + 2);
        join_script(syntax->arena, script,
                    parse_user_script(syntax, source_of_text(syntax->arena, name, extras->items[i])));
    }
    vector_each (code, &script->embedded) {
        apply_limit(front_end, *code);
        front_end->options.is_unordered |= strstr((*code)->text, "pragma:unordered") != NULL;
    }
    return script;
}
