/* Text to tokens, with the script's arguments spliced in. */
#pragma once

#include "compiler/syntax/context.h"
#include "compiler/syntax/token.h"

struct scanner {
    struct syntax_context *context;
    const struct source *source;
    void *lexer;
    const char *buffer;       /* the lexer's copy of the text */
    struct location previous; /* of the last token */
    struct scanner *argument; /* reads the $1 that `previous` is, until it runs out */
    bool is_argument;
    size_t spliced_bytes;
};

/* Refuses what is too large or not text. Returns the source without its byte order mark and with plain
 * newlines, so that columns and strings come out as from a clean file. */
const struct source *source_cleaned(struct syntax_context *context, const struct source *source);

void scanner_open(struct scanner *scanner, struct syntax_context *context, const struct source *source);

/* A mistake gives a TOKEN_INVALID rather than an error, as a conditional may yet drop it. */
struct token scanner_next(struct scanner *scanner);

/* Whether a token is a name or a keyword. */
bool token_is_word(const struct token *token);

/* Stops with "expected WHAT before TOKEN", or with what is wrong with an invalid token. */
_Noreturn void fail_expecting(struct syntax_context *context, const char *what, const struct token *token);
