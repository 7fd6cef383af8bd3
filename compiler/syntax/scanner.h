/* Turns text into tokens, and splices in the script's arguments ($1, @1 and so on). */
#pragma once

#include "compiler/syntax/context.h"
#include "compiler/syntax/token.h"

struct scanner {
    struct syntax_context *context;
    const struct source *source;
    void *lexer;
    const char *buffer;       /* the lexer's copy of the text */
    struct location previous; /* of the last token */
    struct scanner *argument; /* scans the text of a $1, whose location is `previous` */
    bool is_argument;
    size_t spliced_bytes;
};

/* Returns the source without its byte order mark and with plain newlines, so that columns and strings come
 * out the same on any system. Stops with an error if the source is too large or is not text. */
const struct source *source_cleaned(struct syntax_context *context, const struct source *source);

void scanner_open(struct scanner *scanner, struct syntax_context *context, const struct source *source);

/* Returns the next token. Malformed text gives a TOKEN_INVALID instead of an error, because a conditional may
 * still drop it. */
struct token scanner_next(struct scanner *scanner);

/* Replaces a string literal's text by its value, and sets `number` to its length. */
void decode_string(struct arena *arena, struct token *token);
/* Returns the message for a character that starts no token. */
const char *describe_stray(struct arena *arena, const char *character);

/* Whether a token is a name or a keyword. */
bool token_is_word(const struct token *token);

/* Stops with "expected WHAT before TOKEN", or with what is wrong with an invalid token. */
_Noreturn void fail_expecting(struct syntax_context *context, const char *what, const struct token *token);
