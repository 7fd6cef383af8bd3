/* Turns the text of a bpftrace script into tokens, and follows its #define and #if lines. */
#pragma once

#include "compiler/syntax/context.h"
#include "compiler/syntax/lexer.h"
#include "compiler/syntax/token.h"

/* lexer.l. Attach points can hold almost any character, so the caller says whether one may come next. */
void *bpftrace_lexer_open(struct arena *arena, char *buffer, size_t length);
struct lexeme bpftrace_lexer_next(void *lexer, bool wants_point);

/* Returns the tokens, of which the last is BT_END. `is_script` is false for the text of one expression. */
token_list bpftrace_tokens(struct syntax_context *context, const struct source *source, bool is_script);
