#include "compiler/bpftrace/parse.h"

#include "compiler/bpftrace/tokens.h"
#include "compiler/syntax/scanner.h"
#include "generated/bpftrace/grammar.h"

#include <string.h>

static term_list parse(struct syntax_context *context, const struct source *source, int start) {
    struct term_parser parser = {.context = context,
                                 .start = start,
                                 .tokens = bpftrace_tokens(context, source, start == BT_START_SCRIPT)};
    bpftrace_grammar_parse(&parser);
    return parser.result;
}

term_list bpftrace_parse(struct syntax_context *context, const struct source *source) {
    return parse(context, source_cleaned(context, source), BT_START_SCRIPT);
}

struct term *bpftrace_parse_expression(struct syntax_context *context, const char *text) {
    struct source source = {"<generated>", text, strlen(text), true};
    return parse(context, arena_copy(context->arena, &source, sizeof source), BT_START_EXPRESSION).items[0];
}
