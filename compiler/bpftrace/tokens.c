/* Two things need more context than the grammar has: whether a name in parentheses is a cast, and whether a
 * slash ends a predicate. So the whole script becomes tokens first, and a second pass looks around each. */
#include "compiler/bpftrace/tokens.h"

#include "compiler/base/dictionary.h"
#include "compiler/syntax/limits.h"
#include "compiler/syntax/scanner.h"
#include "generated/bpftrace/grammar.h"

#include <errno.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

struct reader {
    void *lexer;
    const char *buffer;
    struct location whole;
};

struct definition {
    token_list tokens;
    bool is_expanding;
};

struct condition {
    struct location location;
    bool is_active, is_decided;
};

struct tokenizing {
    struct arena *arena;
    struct diagnostics *diagnostics;
    token_list tokens;
    size_t seen; /* tokens, with those of definitions that expand to nothing */
    struct dictionary definitions;
    VECTOR(struct condition) conditions;
    unsigned braces;
    bool wants_point;       /* the next token starts a declaration, or follows a comma between points */
    bool ends_at_semicolon; /* the declaration is a typedef */
};

static bool matches(const char *pattern, const char *text) {
    return fnmatch(pattern, text, FNM_EXTMATCH) == 0;
}

static struct reader open_reader(struct arena *arena, struct location whole) {
    char *buffer =
        memcpy(arena_alloc(arena, whole.length + 2), whole.source->text + whole.offset, whole.length);
    return (struct reader){bpftrace_lexer_open(arena, buffer, whole.length), buffer, whole};
}

static struct token read_token(struct arena *arena, struct reader *reader, bool wants_point) {
    struct lexeme lexeme = bpftrace_lexer_next(reader->lexer, wants_point);
    bool follows_space = lexeme.kind == LEXEME_SPACE;
    while (lexeme.kind == LEXEME_SPACE)
        lexeme = bpftrace_lexer_next(reader->lexer, wants_point);
    uint32_t offset =
        lexeme.kind == BT_END ? reader->whole.length : (uint32_t)(lexeme.start - reader->buffer);
    return (struct token){.kind = lexeme.kind,
                          .op = lexeme.op,
                          .location = {reader->whole.source, reader->whole.offset + offset, lexeme.length},
                          .text = arena_strndup(arena, reader->buffer + offset, lexeme.length),
                          .follows_space = follows_space};
}

static void decode_number(struct tokenizing *tokenizing, struct token *token) {
    static const struct {
        const char *suffix;
        uint64_t factor;
    } units[] = {{"*([uUlL])", 1},  {"ns", 1},          {"us", 1000},         {"ms", 1000000},
                 {"s", 1000000000}, {"m", 60000000000}, {"h", 3600000000000}, {"d", 86400000000000}};
    char *digits = arena_alloc(tokenizing->arena, strlen(token->text) + 1), *end = digits;
    for (const char *at = token->text; *at; at++)
        if (*at != '_')
            *end++ = *at;
    errno = 0;
    uint64_t value = strtoull(digits, &end, 0), factor = 0;
    bool overflows = errno;
    if (matches("[eE][0-9]*", end))
        for (unsigned long power = strtoul(end + 1, &end, 10); power && value && !overflows; power--)
            overflows = __builtin_mul_overflow(value, 10, &value);
    for (size_t i = 0; i < COUNT_OF(units) && strlen(end) <= strlen("ull"); i++)
        factor = matches(units[i].suffix, end) ? units[i].factor : factor;
    if (!factor)
        fail_at(tokenizing->diagnostics, token->location, "'%.40s' is not a number", token->text);
    if (overflows || __builtin_mul_overflow(value, factor, &value))
        fail_at(tokenizing->diagnostics, token->location, "%.40s does not fit in 64 bits", token->text);
    token->number = (int64_t)value;
}

static int keyword_of(const char *text, bool starts_declaration) {
    static const struct {
        const char *text;
        int kind;
        bool is_declaration;
    } keywords[] = {
        {"break", BT_BREAK, false},    {"comptime", BT_COMPTIME, false},
        {"config", BT_CONFIG, true},   {"continue", BT_CONTINUE, false},
        {"else", BT_ELSE, false},      {"enum", BT_ENUM, false},
        {"for", BT_FOR, false},        {"if", BT_IF, false},
        {"let", BT_LET, false},        {"macro", BT_MACRO, true},
        {"return", BT_RETURN, false},  {"struct", BT_STRUCT, false},
        {"typedef", BT_TYPEDEF, true}, {"typeof", BT_TYPEOF, false},
        {"union", BT_STRUCT, false},   {"unroll", BT_UNROLL, false},
        {"while", BT_WHILE, false},
    };
    for (size_t i = 0; i < COUNT_OF(keywords); i++)
        if (strcmp(text, keywords[i].text) == 0 && (starts_declaration || !keywords[i].is_declaration))
            return keywords[i].kind;
    return starts_declaration ? BT_POINT : BT_NAME;
}

static void decode(struct tokenizing *tokenizing, struct token *token) {
    struct diagnostics *diagnostics = tokenizing->diagnostics;
    if (token->kind == LEXEME_OPEN_COMMENT || token->kind == LEXEME_OPEN_STRING)
        fail_at(diagnostics, (struct location){token->location.source, token->location.offset, 1},
                "this %s is never closed", token->kind == LEXEME_OPEN_STRING ? "string" : "comment");
    if (token->kind == LEXEME_STRAY || token->kind == BT_CHARACTER)
        fail_at(diagnostics, token->location, "%s",
                describe_stray(tokenizing->arena, token->kind == BT_CHARACTER ? "'" : token->text));
    if (token->kind == BT_ATTRIBUTE && !matches("*\\(\\(*( )?(__)packed?(__)*( )\\)\\)", token->text))
        fail_at(diagnostics, token->location, "no attribute other than packed is supported");
    if (token->kind == BT_NUMBER)
        decode_number(tokenizing, token);
    if (token->kind == BT_STRING)
        decode_string(tokenizing->arena, token);
    if (token->kind == BT_PARAMETER)
        token->number = token->text[1] == '#' ? -1 : strtoll(token->text + 1, NULL, 10);
    if (token->kind == BT_NAME && tokenizing->wants_point && matches("@(import|fn)", token->text))
        fail_at(diagnostics, token->location, "'%s' is not supported; define a macro instead", token->text);
    if (token->kind == BT_NAME && !(tokenizing->tokens.count && vector_last(&tokenizing->tokens).kind == '.'))
        token->kind = keyword_of(token->text, tokenizing->wants_point);
}

static void follow_structure(struct tokenizing *tokenizing, int kind) {
    bool follows_point = tokenizing->tokens.count && vector_last(&tokenizing->tokens).kind == BT_POINT;
    tokenizing->braces += (kind == '{') - (kind == '}' && tokenizing->braces);
    tokenizing->ends_at_semicolon =
        kind == BT_TYPEDEF || (tokenizing->ends_at_semicolon && (kind != ';' || tokenizing->braces));
    tokenizing->wants_point = !tokenizing->braces && !tokenizing->ends_at_semicolon &&
                              (kind == ';' || kind == '}' || (kind == ',' && follows_point) ||
                               (kind == BT_ATTRIBUTE && tokenizing->wants_point));
}

static void add_token(struct tokenizing *tokenizing, struct token token, unsigned depth) {
    if (++tokenizing->seen > MAX_SCRIPT_TOKENS)
        fail_at(tokenizing->diagnostics, token.location,
                "the script has more words and signs than the limit of %d", MAX_SCRIPT_TOKENS);
    struct definition *definition =
        token.kind == BT_NAME ? dictionary_get(&tokenizing->definitions, token.text) : NULL;
    if (!definition || definition->is_expanding) {
        decode(tokenizing, &token);
        follow_structure(tokenizing, token.kind);
        vector_push(tokenizing->arena, &tokenizing->tokens, token);
        return;
    }
    if (depth == MAX_MACRO_DEPTH)
        fail_at(tokenizing->diagnostics, token.location, "macros nest more than %d deep", MAX_MACRO_DEPTH);
    if (definition->tokens.count && definition->tokens.items->kind == '(' &&
        !definition->tokens.items->follows_space)
        fail_at(tokenizing->diagnostics, token.location,
                "a #define with parameters is not supported; use a macro");
    definition->is_expanding = true;
    vector_each (each, &definition->tokens) {
        struct token copy = *each;
        copy.location = token.location;
        add_token(tokenizing, copy, depth + 1);
    }
    definition->is_expanding = false;
}

static bool is_active(const struct tokenizing *tokenizing) {
    return !tokenizing->conditions.count || vector_last(&tokenizing->conditions).is_active;
}

/* `words` follow an #if, #elif, #ifdef or #ifndef. */
static bool holds(struct tokenizing *tokenizing, const struct token *directive, token_list words) {
    const char *shape = "", *name = NULL;
    for (size_t i = 0; i < words.count && i < strlen("!d(n)."); i++) {
        const struct token *word = &words.items[i];
        bool is_name = word->kind == BT_NAME && strcmp(word->text, "defined") != 0;
        name = is_name ? word->text : name;
        shape = arena_printf(tokenizing->arena, "%s%s", shape, is_name ? "NAME" : word->text);
    }
    bool is_test_of_name = strstr(directive->text, "def");
    if (!matches(is_test_of_name ? "NAME" : "?(!)@(definedNAME|defined\\(NAME\\)|0|1)", shape))
        fail_at(tokenizing->diagnostics, directive->location,
                "only conditions that test whether one name is defined are supported");
    bool is_true = name ? dictionary_get(&tokenizing->definitions, name) != NULL : strchr(shape, '1') != NULL;
    return is_true != (*shape == '!' || strcmp(directive->text, "ifndef") == 0);
}

static void follow_condition(struct tokenizing *tokenizing, const struct token *directive, token_list words) {
    if (directive->text[0] == 'i')
        vector_push(tokenizing->arena, &tokenizing->conditions,
                    (struct condition){directive->location, .is_decided = !is_active(tokenizing)});
    if (!tokenizing->conditions.count)
        fail_at(tokenizing->diagnostics, directive->location, "#%s has no #if", directive->text);
    struct condition *condition = &vector_last(&tokenizing->conditions);
    if (strcmp(directive->text, "endif") == 0) {
        tokenizing->conditions.count--;
        return;
    }
    condition->is_active = !condition->is_decided &&
                           (strcmp(directive->text, "else") == 0 || holds(tokenizing, directive, words));
    condition->is_decided |= condition->is_active;
}

static void follow_directive(struct tokenizing *tokenizing, struct location line) {
    struct arena *arena = tokenizing->arena;
    struct reader reader =
        open_reader(arena, (struct location){line.source, line.offset + 1, line.length - 1});
    struct token directive = read_token(arena, &reader, false);
    if (directive.kind == BT_END || (directive.kind == '!' && !line.offset))
        return;
    token_list words = {0};
    for (struct token word; (word = read_token(arena, &reader, false)).kind != BT_END;)
        vector_push(arena, &words, word);
    if (matches("@(if|ifdef|ifndef|elif|else|endif)", directive.text))
        return follow_condition(tokenizing, &directive, words);
    /* The types of the kernel's headers come from BTF, and their common macros are built in. */
    bool is_system_header =
        strcmp(directive.text, "include") == 0 && words.count && words.items->op == OP_LESS;
    if (!is_active(tokenizing) || is_system_header || strcmp(directive.text, "pragma") == 0)
        return;
    if (strcmp(directive.text, "include") == 0)
        fail_at(tokenizing->diagnostics, line,
                "tapster reads no headers; copy the declarations into the script");
    if (!matches("@(define|undef)", directive.text) || !words.count || words.items->kind != BT_NAME)
        fail_at(tokenizing->diagnostics, line,
                "this is no directive that tapster knows; a comment starts with //");
    struct definition definition = {.tokens = {words.items + 1, words.count - 1, 0}};
    dictionary_put(arena, &tokenizing->definitions, words.items->text,
                   directive.text[0] == 'd' ? arena_copy(arena, &definition, sizeof definition) : NULL);
}

static bool is_c_keyword(const struct token *token) {
    return token->kind == BT_NAME && matches("@(char|short|int|long|signed|unsigned)", token->text);
}

/* Whether the name, which follows a parenthesis, starts a type. */
static bool starts_type(const struct token *name) {
    const struct token *after = name + 1;
    while (after->kind == '*')
        after++;
    if (matches("@(?(u)int@(8|16|32|64)?(_t)|?(__)[us]@(8|16|32|64)|bool|void|size_t)", name->text))
        return true;
    if (after->kind != ')')
        return false;
    int next = after[1].kind;
    return after > name + 1 || next == BT_NAME || next == BT_VARIABLE || next == BT_MAP ||
           next == BT_NUMBER || next == BT_PARAMETER || next == '(';
}

/* Joins the words of each type's name into one token, and marks the ends of predicates and the blocks that
 * follow an operator. */
static token_list classify(struct arena *arena, const token_list *tokens) {
    token_list result = {0};
    for (const struct token *at = tokens->items; at < tokens->items + tokens->count; at++) {
        struct token token = *at;
        int previous = result.count ? vector_last(&result).kind : BT_END;
        if (token.kind == BT_NAME && previous != '.' && matches("@(const|volatile|__user)", token.text))
            continue;
        bool has_tag = (token.kind == BT_STRUCT || token.kind == BT_ENUM) && at[1].kind == BT_NAME;
        for (int words = 1; has_tag ? words < 2 : words < 4 && is_c_keyword(at) && is_c_keyword(at + 1);
             words++) {
            token.text = arena_printf(arena, "%s %s", token.text, (++at)->text);
            token.location = location_span(token.location, at->location);
        }
        if (has_tag ? at[1].kind != '{'
                    : is_c_keyword(at) || (token.kind == BT_NAME && previous == '(' && starts_type(at)))
            token.kind = BT_TYPE;
        if (token.kind == '{' && result.count && vector_last(&result).op && previous != BT_STEP &&
            previous != BT_ASSIGN && previous != BT_PREDICATE_END)
            token.kind = BT_OPERAND_START;
        if (token.kind == '/' && at[1].kind == '{')
            token.kind = BT_PREDICATE_END;
        vector_push(arena, &result, token);
    }
    return result;
}

token_list bpftrace_tokens(struct syntax_context *context, const struct source *source, bool is_script) {
    struct arena *arena = context->arena;
    struct tokenizing tokenizing = {
        .arena = arena, .diagnostics = context->diagnostics, .wants_point = is_script};
    struct definition *one = arena_new(arena, struct definition);
    vector_push(arena, &one->tokens, (struct token){.kind = BT_NUMBER, .text = "1"});
    dictionary_put(arena, &tokenizing.definitions, "BPFTRACE_HAVE_BTF", one);

    struct reader reader = open_reader(arena, (struct location){source, 0, (uint32_t)source->length});
    struct token token;
    while ((token = read_token(arena, &reader, tokenizing.wants_point)).kind != BT_END)
        if (token.kind == BT_DIRECTIVE)
            follow_directive(&tokenizing, token.location);
        else if (is_active(&tokenizing))
            add_token(&tokenizing, token, 0);
    if (tokenizing.conditions.count)
        fail_at(context->diagnostics, vector_last(&tokenizing.conditions).location, "this #if has no #endif");
    if (tokenizing.tokens.count)
        token.location.offset =
            vector_last(&tokenizing.tokens).location.offset + vector_last(&tokenizing.tokens).location.length;
    vector_push(arena, &tokenizing.tokens, token);
    return classify(arena, &tokenizing.tokens);
}
