/* Parses bpftrace's language into terms. Errors stop the compilation. */
#pragma once

#include "compiler/bpftrace/term.h"
#include "compiler/syntax/context.h"

/* Returns the script's declarations. */
term_list bpftrace_parse(struct syntax_context *context, const struct source *source);
/* For the expansion of a macro of C. */
struct term *bpftrace_parse_expression(struct syntax_context *context, const char *text);
