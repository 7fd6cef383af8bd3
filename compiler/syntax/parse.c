/* Runs the grammar on the preprocessor's tokens. */
#include "compiler/syntax/parse.h"

#include "compiler/syntax/limits.h"
#include "generated/syntax/grammar.h"

#include <string.h>

static struct token take(struct parser *parser) {
    if (!parser->has_ahead)
        return preprocessor_next(&parser->preprocessor);
    parser->has_ahead = false;
    return parser->ahead;
}

static const struct token *peek(struct parser *parser) {
    parser->ahead = take(parser);
    parser->has_ahead = true;
    return &parser->ahead;
}

static void join_strings(struct parser *parser, struct token *string) {
    if (peek(parser)->kind != TOKEN_STRING)
        return;
    struct arena *arena = parser->context->arena;
    VECTOR(char) bytes = {0};
    for (struct token part = *string;; part = take(parser)) {
        parser->joined_bytes += part.number;
        if (parser->joined_bytes > MAX_SCRIPT_BYTES)
            fail_at(parser->context->diagnostics, part.location,
                    "adjacent strings join to more than the limit of %d MiB", MAX_SCRIPT_BYTES >> 20);
        for (int64_t i = 0; i < part.number; i++)
            vector_push(arena, &bytes, part.text[i]);
        string->location = location_span(string->location, part.location);
        if (peek(parser)->kind != TOKEN_STRING)
            break;
    }
    vector_push(arena, &bytes, '\0');
    string->text = bytes.items;
}

/* @kderef and @kregister need guru mode in the user's script. As in SystemTap, tapsets may always use
 * them. */
static void check_privilege(struct syntax_context *context, const struct token *token) {
    bool needs_guru_mode = strcmp(token->text, "@kderef") == 0 || strcmp(token->text, "@kregister") == 0;
    if (needs_guru_mode && !is_library_location(token->location) && !token->from_library_macro &&
        !context->options->guru_mode)
        fail_at(context->diagnostics, token->location, "%s needs guru mode (-g)", token->text);
}

const struct token *parser_advance(struct parser *parser) {
    struct token token = take(parser);
    if (token.kind == TOKEN_STRING)
        join_strings(parser, &token);
    if (token.kind == TOKEN_AT_NAME)
        check_privilege(parser->context, &token);
    /* In the wildcard net*if*, "if" does not start a condition. */
    if (token.kind == TOKEN_IF && parser->current.kind == '*' && !token.follows_space)
        token.kind = TOKEN_NAME;
    if (++parser->tokens > MAX_SCRIPT_TOKENS)
        fail_at(parser->context->diagnostics, token.location,
                "the script has more words and signs than the limit of %d", MAX_SCRIPT_TOKENS);
    parser->current = token;
    return &parser->current;
}

/* `start` is the token that tells the grammar what to expect. */
static struct parser parse(struct syntax_context *context, const struct source *source, int start) {
    struct parser parser = {
        .context = context,
        .ahead = {.kind = start, .location = {.source = source}},
        .has_ahead = true,
        .script = arena_new(context->arena, struct script),
    };
    parser.script->source = source;
    expander_open(&parser.preprocessor.expander, context, source);
    grammar_parse(&parser);
    return parser;
}

struct script *parse_script(struct syntax_context *context, const struct source *source) {
    source = source_cleaned(context, source);
    return parse(context, source, TOKEN_START_SCRIPT).script;
}

const struct probe *parse_points(struct syntax_context *context, const struct source *source) {
    return parse(context, source_cleaned(context, source), TOKEN_START_POINTS).script->probes.items[0];
}

static struct node *parse_generated(struct syntax_context *context, const char *text, int start) {
    struct source *source = arena_new(context->arena, struct source);
    *source = (struct source){"<generated>", arena_strdup(context->arena, text), strlen(text), true};
    return parse(context, source, start).result;
}

struct node *parse_expression(struct syntax_context *context, const char *text) {
    return parse_generated(context, text, TOKEN_START_EXPRESSION);
}

struct node *parse_statements(struct syntax_context *context, const char *text) {
    return parse_generated(context, text, TOKEN_START_STATEMENTS);
}
