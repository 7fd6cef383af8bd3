#include "compiler/front_end.h"

#include "compiler/syntax/library.h"

#include <string.h>

static const char *config_of(void *target, const char *name) {
    return target_config(target, name);
}

struct front_end *front_end_open(struct arena *arena, struct diagnostics *diagnostics,
                                 const struct options *options) {
    struct front_end *front_end = arena_new(arena, struct front_end);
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

const struct script *front_end_parse(struct front_end *front_end, const struct source *source) {
    struct syntax_context *syntax = &front_end->syntax;
    const string_list *extras = &syntax->options->extra_scripts;
    struct script *script = parse_user_script(syntax, source);
    for (size_t i = 0; i < extras->count; i++) {
        const char *name = arena_printf(syntax->arena, "<input %zu>", i + 2);
        join_script(syntax->arena, script,
                    parse_user_script(syntax, source_of_text(syntax->arena, name, extras->items[i])));
    }
    return script;
}
