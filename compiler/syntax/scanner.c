/* Turns lexemes into tokens with values and locations, and replaces $1, @1, $# and @#.
 *
 * The value of $1 is script text. A second scanner reads it, and all its tokens get the location of the
 * "$1". */
#include "compiler/syntax/scanner.h"

#include "compiler/syntax/lexer.h"
#include "compiler/syntax/limits.h"
#include "compiler/syntax/print.h"
#include "compiler/syntax/remedies.h"
#include "generated/syntax/grammar.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

static const char BYTE_ORDER_MARK[] = "\ufeff";

static bool looks_like_utf16(const struct source *source) {
    const char *text = source->text;
    return strncmp(text, "\xff\xfe", 2) == 0 || strncmp(text, "\xfe\xff", 2) == 0 ||
           (source->length >= 4 && !text[0] == !text[2] && !text[1] == !text[3] && !text[0] != !text[1]);
}

const struct source *source_cleaned(struct syntax_context *context, const struct source *source) {
    struct location nowhere = {0};
    if (source->length > MAX_SCRIPT_BYTES)
        fail_at(context->diagnostics, nowhere, "%s is larger than the limit of %d MiB for a script",
                source->name, MAX_SCRIPT_BYTES >> 20);
    if (looks_like_utf16(source))
        fail_at(context->diagnostics, nowhere, "%s is in UTF-16; save it as UTF-8", source->name);
    size_t length = strlen(source->text);
    if (length < source->length)
        fail_at(context->diagnostics, (struct location){source, length, 1},
                "NUL byte in the script, which must be plain text");

    size_t mark = strlen(BYTE_ORDER_MARK);
    const char *from = source->text + (strncmp(source->text, BYTE_ORDER_MARK, mark) == 0 ? mark : 0);
    if (from == source->text && !strchr(from, '\r'))
        return source;
    struct source *clean = arena_copy(context->arena, source, sizeof *source);
    char *text = arena_alloc(context->arena, length + 1);
    for (clean->length = 0; *from; from++)
        if (from[0] != '\r' || from[1] != '\n')
            text[clean->length++] = *from == '\r' ? (char)'\n' : *from;
    clean->text = text;
    return clean;
}

void scanner_open(struct scanner *scanner, struct syntax_context *context, const struct source *source) {
    char *buffer = memcpy(arena_alloc(context->arena, source->length + 2), source->text, source->length);
    *scanner = (struct scanner){
        .context = context,
        .source = source,
        .lexer = lexer_open(context->arena, buffer, source->length),
        .buffer = buffer,
        .previous = {.source = source},
    };
}

static void invalidate(struct token *token, const char *why) {
    token->kind = TOKEN_INVALID;
    token->text = why;
}

/* Reads the number of an octal or hexadecimal escape, with at most `most` digits. */
static char read_character_code(const char **cursor, int base, size_t most) {
    char digits[4] = {0};
    for (size_t i = 0;
         i < most && (base == 16 ? isxdigit((unsigned char)**cursor) : **cursor >= '0' && **cursor <= '7');
         i++)
        digits[i] = *(*cursor)++;
    return (char)strtol(digits, NULL, base);
}

/* Decodes an escape; `*cursor` is just after the backslash. An escape that C does not have stands for its
 * letter. */
static char read_escape(const char **cursor) {
    static const char letters[] = "abfnrtv";
    if (**cursor >= '0' && **cursor <= '7')
        return read_character_code(cursor, 8, 3);
    char letter = *(*cursor)++;
    if (letter == 'x' && isxdigit((unsigned char)**cursor))
        return read_character_code(cursor, 16, 2);
    const char *known = strchr(letters, letter);
    return (char)(known ? "\a\b\f\n\r\t\v"[known - letters] : letter);
}

void decode_string(struct arena *arena, struct token *token) {
    char *value = arena_alloc(arena, strlen(token->text));
    for (const char *cursor = token->text + 1; *cursor != '"';) {
        char next = *cursor++;
        value[token->number++] = (char)(next == '\\' ? read_escape(&cursor) : next);
    }
    token->text = value;
}

static void decode_number(struct arena *arena, struct token *token) {
    char *end = NULL;
    /* The digits after the point in a percentage such as 99.09 are not octal. */
    const char *start = token->location.source->text + token->location.offset;
    bool is_fraction = token->location.offset >= 2 && start[-1] == '.' && isdigit((unsigned char)start[-2]);
    errno = 0;
    token->number = (int64_t)strtoull(token->text, &end, is_fraction ? 10 : 0);
    if (*end)
        invalidate(token,
                   arena_printf(arena, "'%.40s' is not a decimal, octal or hexadecimal number", token->text));
    else if (errno)
        invalidate(token, arena_printf(arena, "%.40s does not fit in 64 bits", token->text));
}

/* Most stray characters come from scripts that were pasted from web pages and documents. */
const char *describe_stray(struct arena *arena, const char *character) {
    static const struct {
        const char *characters, *message;
    } known[] = {
        {"'", "strings take double quotes, not single ones"},
        {"\u2018\u2019\u201c\u201d\u201e", "curly quote; strings take plain double quotes (\")"},
        {"\u00a0\u202f", "no-break space outside a string; replace it with a plain space"},
        {"\u2010\u2011\u2013\u2014\u2212", "typographic dash outside a string; replace it with '-'"},
        {"\u200b\u200c\u200d\u2060\ufeff", "invisible zero-width character outside a string; delete it"},
    };
    if (!character[1] && !isprint((unsigned char)character[0]))
        return arena_printf(arena, "stray byte 0x%02x outside a string", (unsigned char)character[0]);
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (strstr(known[i].characters, character))
            return known[i].message;
    return arena_printf(arena, "stray '%s' outside a string", character);
}

/* Replaces a script argument. @1 and @# become string tokens, and a missing argument becomes a TOKEN_INVALID.
 * For $1 and $#, this opens scanner->argument on the argument's text. */
static void splice_argument(struct scanner *scanner, struct token *token) {
    struct syntax_context *context = scanner->context;
    const string_list *arguments = &context->options->arguments;
    if (scanner->is_argument) {
        invalidate(token, "a script argument cannot refer to another");
        return;
    }

    const char *value = NULL;
    if (token->text[1] == '#') {
        value = arena_printf(context->arena, "%zu", arguments->count);
    } else {
        char *suffix = NULL; /* in $1_total, "_total" is appended to the argument */
        unsigned long index = strtoul(token->text + 1, &suffix, 10);
        if (index < 1 || index > arguments->count) {
            invalidate(token,
                       arena_printf(context->arena, "%.*s is missing: the script was given %zu argument%s",
                                    (int)(suffix - token->text), token->text, arguments->count,
                                    arguments->count == 1 ? "" : "s"));
            return;
        }
        value = arena_printf(context->arena, "%s%s", arguments->items[index - 1], suffix);
    }

    size_t length = strlen(value);
    scanner->spliced_bytes += length;
    if (scanner->spliced_bytes > MAX_SCRIPT_BYTES)
        fail_at(context->diagnostics, token->location,
                "arguments add more than the limit of %d MiB to the script", MAX_SCRIPT_BYTES >> 20);
    if (token->text[0] == '@') {
        token->kind = TOKEN_STRING;
        token->text = value;
        token->number = (int64_t)length;
        return;
    }
    struct source *source = arena_new(context->arena, struct source);
    *source = (struct source){.name = token->text, .text = value, .length = length};
    scanner->argument = arena_new(context->arena, struct scanner);
    scanner_open(scanner->argument, context, source);
    scanner->argument->is_argument = true;
}

static void decode(struct scanner *scanner, struct token *token) {
    struct arena *arena = scanner->context->arena;
    struct location opening = {scanner->source, token->location.offset, 2};
    switch (token->kind) {
    case TOKEN_STRING:
        decode_string(arena, token);
        break;
    case TOKEN_NUMBER:
        decode_number(arena, token);
        break;
    case TOKEN_EMBEDDED:
        token->text = arena_strndup(arena, token->text + 2, token->location.length - 4);
        break;
    case LEXEME_ARGUMENT:
        splice_argument(scanner, token);
        break;
    case LEXEME_OPEN_STRING:
        invalidate(token, "this string has no closing quote on its line");
        break;
    case LEXEME_STRAY:
        invalidate(token, describe_stray(arena, token->text));
        break;
    case LEXEME_OPEN_EMBEDDED:
        fail_at(scanner->context->diagnostics, opening, "this '%%{' has no closing '%%}'");
    case LEXEME_OPEN_COMMENT:
        report_warning(scanner->context->diagnostics, opening, "this comment has no closing '*/'");
        token->kind = TOKEN_END;
        break;
    default:
        break;
    }
}

struct token scanner_next(struct scanner *scanner) {
    bool follows_space = false;
    for (;;) {
        if (scanner->argument) {
            struct token token = scanner_next(scanner->argument);
            token.location = scanner->previous;
            token.follows_space |= follows_space;
            if (token.kind != TOKEN_END)
                return token;
            scanner->argument = NULL;
        }

        struct lexeme lexeme = lexer_next(scanner->lexer);
        if (lexeme.kind == LEXEME_SPACE) {
            follows_space = true;
            continue;
        }
        struct location *location = &scanner->previous;
        if (lexeme.kind == TOKEN_END)
            return (struct token){.location = {location->source, location->offset + location->length, 0},
                                  .text = ""};
        *location = (struct location){scanner->source, lexeme.start - scanner->buffer, lexeme.length};
        struct token token = {
            .kind = lexeme.kind,
            .op = lexeme.op,
            .location = *location,
            .text = arena_strndup(scanner->context->arena, lexeme.start, lexeme.length),
            .follows_space = follows_space,
        };
        decode(scanner, &token);
        if (!scanner->argument)
            return token;
    }
}

bool token_is_word(const struct token *token) {
    return token->kind >= TOKEN_NAME && token->kind <= TOKEN_WHILE;
}

void fail_expecting(struct syntax_context *context, const char *what, const struct token *token) {
    struct diagnostics *diagnostics = context->diagnostics;
    switch (token->kind) {
    case TOKEN_INVALID:
        report_error(diagnostics, token->location, "%s", token->text);
        break;
    case TOKEN_END:
        report_error(diagnostics, token->location, "expected %s at the end of the script", what);
        break;
    case TOKEN_EMBEDDED:
        report_error(diagnostics, token->location, "expected %s before '%%{'", what);
        break;
    case TOKEN_STRING:
        report_error(diagnostics, token->location, "expected %s before %s", what,
                     strlen(token->text) > 40 ? "this string" : quoted_text(context->arena, token->text));
        break;
    default:
        report_error(diagnostics, token->location, "expected %s before %s'%.60s'", what,
                     token_is_word(token) && token->kind != TOKEN_NAME ? "the keyword " : "", token->text);
    }
    const char *remedy = remedy_for_syntax(what, token);
    if (remedy)
        report_note(diagnostics, (struct location){0}, "%s", remedy);
    stop_compiling(diagnostics);
}
