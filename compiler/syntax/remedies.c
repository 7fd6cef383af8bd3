/* Chooses the advice for a syntax error.
 *
 * The parser knows only which token it could not accept. The text around that token shows which other
 * language the user had in mind, so each remedy has regular expressions for that text. The first row that
 * matches gives the advice. */
#include "compiler/syntax/remedies.h"

#include "generated/syntax/grammar.h"

#include <regex.h>
#include <string.h>
#include <sys/param.h>

enum {
    CONTEXT_BYTES = 120 /* on each side of the token's start */
};

/* A remedy applies if its three conditions hold. A NULL condition always holds. */
struct remedy {
    const char *expected; /* occurs in the error's list of expected tokens */
    const char *before;   /* matches the end of the text before the token, apart from white space */
    const char *at;       /* matches the start of the text from the token on */
    const char *advice;
};

#define AT_TOP_LEVEL "'probe'"
#define AFTER_POINT "'{', ',' or '.'"
#define NAME "[A-Za-z_][A-Za-z0-9_]*"
#define C_TYPE "\\<(void|char|short|int|long|unsigned|size_t|[us](8|16|32|64)|u?int[0-9]+_t|string)\\>"

#define OTHER_TRACERS                                                                                 \
    "this looks like bpftrace, perf or DTrace; write probe kernel.function(\"NAME\") { ... }, probe " \
    "kernel.trace(\"NAME\") or probe syscall.NAME"
#define FUNCTIONS "a function is written function NAME(x:long, s:string) { ... }, and the types are optional"
#define LOOPS "write for (i = 0; i < 10; i++), or foreach (key in array)"
#define ARRAYS "an array is declared by its name alone, as in global a, and filled with a[key] = value"

/* The remedies for a TOKEN_INVALID. */
static const struct remedy lexical_remedies[] = {
    {NULL, NULL, "[0-9]+(s|ms|us|ns|hz)\\>",
     "a number has no unit; a timer names its own, as in timer.ms(10)"},
    {NULL, NULL, "(0x[0-9a-fA-F]+|[0-9]+)[uUlL]+\\>", "every number has 64 bits; leave out the suffix"},
    {NULL, NULL, "[0-9]+[eE][0-9]", "write the number out in full, as in 1000000"},
    {NULL, NULL, "0b[01]", "there are no binary literals; write it in hexadecimal, as in 0x1f"},
    {NULL, NULL, "0[0-9]*[89]", "a number that starts with 0 is octal; leave out the 0"},
    {NULL, NULL, "@( *[=+[]| *$)", "write global a, and then a[key]++ or a[key] <<< value; arrays have no @"},
    {NULL, NULL, "`", "system(\"COMMAND\") runs a command, but a script cannot read its output"},
    {NULL, NULL, "[$@]0", "a script's arguments count from 1; $$parms shows those of the probed function"},
    {0},
};

static const struct remedy remedies[] = {
    /* Numbers */
    {NULL, "[0-9]", "\\.[0-9]", "numbers have no fractions; use a smaller unit, as in timer.ms(500)"},
    {NULL, "[0-9]", "_[0-9]", "write the digits without separators"},

    /* Probe points */
    {AFTER_POINT, "^probe", NAME, "-l and -L take the probe point without the word probe"},
    {AFTER_POINT, NULL, "/", "a filter goes in the handler, as in { if (pid() != target()) next; ... }"},
    {AFTER_POINT, NULL, ":[^ \t\n]", OTHER_TRACERS},
    {AFTER_POINT, NULL, "[|&]|(or|and)\\>|" NAME "\\.", "several probe points are separated by commas"},
    {AFTER_POINT, NULL, "-[a-z]",
     "perf's events are written like perf.sw.cpu_clock; -l 'perf.**' lists them"},
    {AFTER_POINT, NULL, ":|" NAME, "a handler goes in braces, as in probe begin { println(\"hello\") }"},
    {"a number or a string", "\\<global\\>[^{}]*=", NAME,
     "a global starts as a literal; compute its value in probe begin { ... }"},
    {"a number or a string", "\\<global\\>[^{}]*[=[]", "[][{]", ARRAYS},
    {"a number or a string", "\\(", NAME "|/", "a name in a probe point goes in double quotes"},
    {"a number or a string", "\\(", "\\)", "leave out the empty parentheses"},
    {NULL, "\\<probe *\\{[^{}]*", NULL, "a probe needs an event, as in probe begin { ... }"},

    /* Declarations */
    {AT_TOP_LEVEL, "\\<global +" C_TYPE, NULL, "a global has no declared type; write global NAME"},
    {AT_TOP_LEVEL, "\\<global\\>[^{}]*= *[^ ]+", "[-+*/.]",
     "a global starts as a literal; compute its value in probe begin { ... }"},
    {AT_TOP_LEVEL, "\\<global +" NAME, NAME " *([,;\n]|probe\\>)", "globals are separated by commas"},
    {AT_TOP_LEVEL, NULL, "(BEGIN|END|begin|end)\\>", "write probe begin { ... } or probe end { ... }"},
    {AT_TOP_LEVEL, NULL, "trace=|inject=", "that is strace's -e; --example strace traces system calls"},
    {AT_TOP_LEVEL, NULL, NAME ":", OTHER_TRACERS},
    {AT_TOP_LEVEL, NULL, NAME "(\\([^()]*\\))?\\.[a-z*]", "a probe starts with the word probe"},
    {AT_TOP_LEVEL, NULL, "(def|fn|func|sub|static)\\>|" C_TYPE "[ *]+" NAME " *\\(", FUNCTIONS},
    {AT_TOP_LEVEL, NULL, "(import|from|use|require|include)\\>",
     "the library needs no import; leave this out"},
    {AT_TOP_LEVEL, NULL, "(struct|typedef|enum)\\>",
     "a script defines no types; @cast(pointer, \"NAME\") takes them from the kernel or the program"},
    {AT_TOP_LEVEL, NULL, C_TYPE "|" NAME " *=", "a variable that handlers share is declared as global NAME"},
    {AT_TOP_LEVEL, NULL, "}", "this brace closes nothing"},
    {AT_TOP_LEVEL, "}", ";", "no semicolon follows a probe or a function"},
    {AT_TOP_LEVEL, NULL, NAME "|\\{", "statements belong in a handler, as in probe begin { ... }"},
    {NULL, "\\<function +[^{}()]*(\\([^{}()]*)?", "=",
     "a parameter has no default; define the function twice"},
    {NULL, "\\<function +[^{}()]*(\\([^{}()]*)?", NULL, FUNCTIONS},
    {"a statement", NULL, "(probe|function|global)\\>",
     "this cannot stand inside a handler; move it out, or add the } that is missing before it"},
    {"'%('", NULL, NULL, "a macro is written @define NAME %( text %), and used as @NAME"},

    /* Statements */
    {"'('", "\\<(for|foreach)", NULL, LOOPS},
    {"'('", "\\<(if|while)", NULL, "the condition goes in parentheses"},
    {"';'", "\\<for *\\( *" C_TYPE, NULL, "variables are not declared; write for (i = 0; ...)"},
    {"';'", "\\<for *\\([^;]*\\<in\\>[^;]*", NULL, "write foreach (key in array)"},
    {"'in'", "\\<foreach *\\( *" NAME, ",", "several keys go in brackets, as in foreach ([a, b] in array)"},
    {NULL, "\\<in +sorted", "\\(", "foreach (key+ in a) sorts by key, and foreach (key in a-) by value"},
    {NULL, "\\<(case +[^ ]+|default)", ":", "there is no switch; write if and else if"},
    {NULL, "\\<do *\\{.*\\} *while *\\(.*\\)", "}", "there is no do loop; write while (condition) { ... }"},
    {NULL, NULL, ":=", "write = to assign"},
    {"a statement", "\\)|\\<else", ":", "a block goes in braces, and has no colon before it"},
    {"'catch'", NULL, NULL, "write try { ... } catch (message) { ... }"},
    {"a statement", "\\<s?print(f|ln)? +[^(;]*", ",", "a call needs parentheses, as in printf(\"%d\\n\", n)"},
    {"a statement", NAME, ",", "assign one variable at a time"},
    {"'}'", NULL, "$", "a { is still open; add its }, or see whether a # or // comment hides it"},

    /* Expressions */
    {NULL, NULL, "(and|or)\\>", "write && or ||"},
    {NULL, NULL, "not +in\\>", "write !(key in array)"},
    {NULL, "\\<not", NULL, "write ! for not"},
    {NULL, NULL, "(eq|ne|is)\\>", "== and != compare both numbers and strings"},
    {NULL, "[=!]=", "=", "write == or !="},
    {NULL, "<", ">", "write != for unequal"},
    {NULL, "=", "[<>]", "write <= or >="},
    {NULL, "\\*", "\\*", "there is no power operator; 1 << n is a power of two"},
    {"an expression", NULL, "\\*",
     "-> reads a member, and kernel_long() or user_long() what a pointer points to"},
    {"an expression", NULL, "->",
     "the shell may have removed a $variable here; put the script in single quotes"},
    {"an expression", NULL, "return\\>", "in a .return probe, the result is $return"},
    {NULL, "\\( *(struct|union|const|unsigned)", NAME, "a cast is written @cast(pointer, \"NAME\")->member"},
    {"a string", "[=!]~", NULL, "a regular expression is a string literal, as in text =~ \"^start\""},
    {NULL, NULL, "~ *[/\"]", "a match is written text =~ \"^start\""},
    {NULL, "\\<in +" NAME, "\\(", "'in' looks in an array; isinstr(text, part) looks in a string"},
    {"a name", "\\<in", "[[(]", "'in' looks in a global array; for a few values, write x == 1 || x == 2"},
    {NULL, "\\([^()]*", ",[^()]*\\) *in\\>", "several keys go in brackets, as in [a, b] in array"},
    {"'in'", "= *\\[[^]]*]", NULL, ARRAYS},
    {"']'", NULL, ":", "substr(text, start, length) gives a part of a string"},
    {NULL, "\\<f", "\"", "sprintf(\"%d\", n) puts values into a string"},
    {"','", "\"", NAME "|\\$", "a comma separates arguments, and . joins strings"},
    {0},
};

static bool matches(const char *prefix, const char *pattern, const char *suffix, const char *text) {
    if (!pattern)
        return true;
    struct arena scratch = {0};
    regex_t compiled;
    bool is_found = false;
    if (regcomp(&compiled, arena_printf(&scratch, "%s(%s)%s", prefix, pattern, suffix),
                REG_EXTENDED | REG_NOSUB) == 0) {
        is_found = regexec(&compiled, text, 0, NULL, 0) == 0;
        regfree(&compiled);
    }
    arena_free(&scratch);
    return is_found;
}

static const char *start_of(const struct location *location) {
    return location->source->text + location->offset;
}

const char *remedy_for_syntax(const char *expected, const struct token *token) {
    const struct location *location = &token->location;
    if (token->from_library_macro)
        return "this macro's text does not fit here, or does not fit its arguments";
    /* The token may come from a script's argument, and then the text at its location is only the $1. */
    if (!location->source ||
        (token->kind != TOKEN_INVALID && matches("^", "[$@][0-9]", "", start_of(location))))
        return NULL;
    const char *start = start_of(location);
    size_t reach = MIN(location->offset, CONTEXT_BYTES);
    const char *before = strndupa(start - reach, reach);
    const char *at = token->kind != TOKEN_END ? strndupa(start, CONTEXT_BYTES) : "";
    if (token->kind == TOKEN_END && !strstr(expected, "'}'") && matches("^", "[ \t]*//", "", start))
        return "// starts a comment; / divides whole numbers";
    for (const struct remedy *remedy = token->kind == TOKEN_INVALID ? lexical_remedies : remedies;
         remedy->advice; remedy++)
        if ((!remedy->expected || strstr(expected, remedy->expected)) && matches("^", remedy->at, "", at) &&
            matches("", remedy->before, "[ \t\n]*$", before))
            return remedy->advice;
    return NULL;
}
