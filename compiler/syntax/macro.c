/* Expands macros. A call is replaced by the macro's body, with the arguments put in unexpanded, and the
 * result is then scanned again.
 *
 * The tokens of a tapset's macro get the location of the call, so that messages quote the user's own line. */
#include "compiler/syntax/macro.h"

#include "compiler/syntax/limits.h"
#include "generated/syntax/grammar.h"

#include <string.h>

void expander_open(struct expander *expander, struct syntax_context *context, const struct source *source) {
    *expander = (struct expander){.context = context};
    scanner_open(&expander->scanner, context, source);
}

static struct token next_unexpanded(struct expander *expander) {
    if (expander->pending.count)
        return expander->pending.items[--expander->pending.count];
    return scanner_next(&expander->scanner);
}

static void read_parameters(struct expander *expander, struct macro *macro) {
    struct syntax_context *context = expander->context;
    struct token token;
    do {
        token = next_unexpanded(expander);
        if (token.kind != TOKEN_NAME)
            fail_expecting(context, "a parameter name", &token);
        dictionary_put(context->arena, &macro->parameters, token.text,
                       arena_copy(context->arena, &macro->parameter_count, sizeof(size_t)));
        macro->parameter_count++;
        token = next_unexpanded(expander);
    } while (token.kind == ',');
    if (token.kind != ')')
        fail_expecting(context, "')' or ','", &token);
}

static void read_body(struct expander *expander, struct macro *macro, struct location opening) {
    struct syntax_context *context = expander->context;
    for (size_t depth = 1;;) {
        struct token token = next_unexpanded(expander);
        if (token.kind == TOKEN_END)
            fail_at(context->diagnostics, opening, "this '%%(' has no closing '%%)'");
        if (token.kind == TOKEN_DEFINE)
            fail_at(context->diagnostics, token.location, "a macro cannot be defined inside another");
        depth += token.kind == TOKEN_OPEN_CONDITIONAL;
        if (token.kind == TOKEN_CLOSE_CONDITIONAL && --depth == 0)
            return;
        vector_push(context->arena, &macro->body, token);
    }
}

void expander_define(struct expander *expander) {
    struct syntax_context *context = expander->context;
    struct token name = next_unexpanded(expander);
    if (name.kind != TOKEN_NAME)
        fail_expecting(context, "a macro name", &name);
    if (strcmp(name.text, "define") == 0)
        fail_at(context->diagnostics, name.location, "@define cannot be redefined");
    const struct macro *earlier = dictionary_get(&expander->macros, name.text);
    if (earlier) {
        report_error(context->diagnostics, name.location, "macro @%s is defined twice", name.text);
        report_note(context->diagnostics, earlier->location, "the first definition is here");
        stop_compiling(context->diagnostics);
    }

    struct macro *macro = arena_new(context->arena, struct macro);
    macro->location = name.location;
    struct token token = next_unexpanded(expander);
    if (token.kind == '(') {
        read_parameters(expander, macro);
        token = next_unexpanded(expander);
    }
    if (token.kind != TOKEN_OPEN_CONDITIONAL)
        fail_expecting(context, "'%('", &token);
    read_body(expander, macro, token.location);
    dictionary_put(context->arena, &expander->macros, name.text, macro);
}

/* Reads the arguments of a macro call, and widens the call's location to its closing parenthesis. */
static void read_arguments(struct expander *expander, const struct macro *macro, struct token *call) {
    struct syntax_context *context = expander->context;
    expander->arguments.count = expander->argument_bounds.count = 0;
    vector_push(context->arena, &expander->argument_bounds, 0);
    struct token token = next_unexpanded(expander);
    bool has_arguments = token.kind == '(';
    for (size_t depth = has_arguments; depth;) {
        token = next_unexpanded(expander);
        if (token.kind == TOKEN_END)
            fail_at(context->diagnostics, call->location, "the arguments of %s have no closing ')'",
                    call->text);
        if (token.kind == '(' || token.kind == '[')
            depth++;
        else if (token.kind == ')' || (token.kind == ']' && depth > 1))
            depth--;
        if (depth == 0 || (depth == 1 && token.kind == ','))
            vector_push(context->arena, &expander->argument_bounds, expander->arguments.count);
        else
            vector_push(context->arena, &expander->arguments, token);
    }
    if (has_arguments)
        call->location = location_span(call->location, token.location);
    size_t given = expander->argument_bounds.count - 1;
    if (given != macro->parameter_count)
        fail_at(context->diagnostics, call->location, "macro %s takes %zu argument%s, not %zu", call->text,
                macro->parameter_count, macro->parameter_count == 1 ? "" : "s", given);
}

static void count_token(struct expander *expander, const struct token *call) {
    if (++expander->expanded_tokens > MAX_MACRO_TOKENS)
        fail_at(expander->context->diagnostics, call->location,
                "macros expand to more than the limit of %d tokens", MAX_MACRO_TOKENS);
}

static void expand(struct expander *expander, const struct macro *macro, struct token call,
                   bool from_library) {
    struct arena *arena = expander->context->arena;
    if (call.macro_depth >= MAX_MACRO_DEPTH)
        fail_at(expander->context->diagnostics, call.location,
                "macros nest deeper than the limit of %d; does %s use itself?", MAX_MACRO_DEPTH, call.text);
    if (macro->parameter_count)
        read_arguments(expander, macro, &call);

    size_t already_pending = expander->pending.count;
    for (size_t i = macro->body.count; i-- > 0;) {
        struct token token = macro->body.items[i];
        count_token(expander, &call);
        const size_t *position =
            token.kind == TOKEN_AT_NAME ? dictionary_get(&macro->parameters, token.text + 1) : NULL;
        if (!position) {
            token.macro_depth = call.macro_depth + 1;
            token.from_library_macro = from_library;
            token.from_built_in_macro = from_library && is_built_in(macro->location);
            if (from_library)
                token.location = call.location;
            vector_push(arena, &expander->pending, token);
            continue;
        }
        const size_t *bounds = &expander->argument_bounds.items[*position];
        for (size_t j = bounds[1]; j-- > bounds[0];) {
            count_token(expander, &call);
            vector_push(arena, &expander->pending, expander->arguments.items[j]);
        }
        if (bounds[1] > bounds[0])
            vector_last(&expander->pending).follows_space = token.follows_space;
    }
    if (expander->pending.count > already_pending)
        vector_last(&expander->pending).follows_space = call.follows_space;
}

/* Returns false if the name is not a macro's. A library macro does not see the macros of its caller. */
static bool try_expanding(struct expander *expander, const struct token *call) {
    const char *name = call->text + 1;
    const struct macro *own = call->from_library_macro ? NULL : dictionary_get(&expander->macros, name);
    struct library *library = expander->context->library;
    const struct macro *macro = own || !library ? own : expander->context->find_macro(library, name);
    if (macro)
        expand(expander, macro, *call, !own);
    return macro;
}

struct token expander_next(struct expander *expander) {
    for (;;) {
        struct token token = next_unexpanded(expander);
        if (expander->is_macro_library)
            return token;
        if (token.kind == TOKEN_DEFINE && !expander->is_skipping)
            expander_define(expander);
        else if (token.kind != TOKEN_AT_NAME || !try_expanding(expander, &token))
            return token;
    }
}
