/* The flex lexer, which only splits text into lexemes. scanner.c turns those into tokens with values. */
#pragma once

#include "compiler/syntax/tree.h"

/* Kinds of lexeme that the scanner handles itself, and never passes on as tokens. */
enum {
    LEXEME_SPACE = -1, /* comments too */
    LEXEME_ARGUMENT = -2,
    LEXEME_OPEN_COMMENT = -3,
    LEXEME_OPEN_EMBEDDED = -4,
    LEXEME_OPEN_STRING = -5,
    LEXEME_STRAY = -6,
};

struct lexeme {
    int kind;
    enum operator_kind op;
    const char *start;
    size_t length;
};

/* The buffer holds `length` bytes and then two NULs. The lexer lives in the arena. */
void *lexer_open(struct arena *arena, char *buffer, size_t length);
struct lexeme lexer_next(void *lexer);
