#include "compiler/sema/remedies.h"

#include <ctype.h>
#include <string.h>

struct remedy {
    const char *names; /* each between spaces */
    const char *advice;
};

static const struct remedy function_remedies[] = {
    {" comm procname progname ", "the name of the current program is execname()"},
    {" getpid gettid getuid getppid ", "write pid(), tid(), uid() or ppid()"},
    {" len length size ", "strlen() gives the length of a string; count an array's elements with foreach"},
    {" count sum avg min max mean stats ",
     "add values to a global with <<<, and read it with @count, @sum, @min, @max or @avg"},
    {" hist lhist quantize histogram ",
     "add values to a global with <<<, and print @hist_log or @hist_linear of it"},
    {" str copyinstr ", "user_string() and kernel_string() read the text at an address"},
    {" time now nsecs timestamp ", "write gettimeofday_ns(), or ctime(gettimeofday_s()) for the date"},
    {" sleep usleep wait ", "a handler cannot wait; do the later part in probe timer.ms(N)"},
    {" sizeof ", "there is no sizeof; &@cast(0, \"TYPE\")[1] is the size of a type"},
    {" elif elsif elseif ", "write else if"},
    {" switch ", "there is no switch; write if and else if"},
    {" strcmp strncmp streq ", "== and < compare strings, and isinstr() or =~ look within one"},
    {" strcat concat ", "strings are joined with . and .="},
    {" strstr contains startswith ", "write isinstr(text, part), or text =~ \"^start\""},
    {" atoi int ", "strtol(text, 10) turns a string into a number"},
    {" itoa tostring string ", "sprint() and sprintf() turn a number into a string"},
    {" kstack ", "write backtrace(), or print_backtrace()"},
    {" ksym usym ", "symname() and usymname() name an address"},
    {" puts echo ", "write println()"},
    {" quit ", "exit() ends the run"},
    {0},
};

static const struct remedy variable_remedies[] = {
    {" comm ", "the name of the current program is execname()"},
    {" true false True False ", "there are no booleans; write 1 or 0"},
    {" null nil None nullptr ", "write 0 or NULL"},
    {" int long char unsigned var let ", "variables are not declared; their types follow from their use"},
    {" nsecs timestamp ", "write gettimeofday_ns()"},
    {" arg0 arg1 arg2 args ", "parameters are $NAME, which -L lists, or long_arg(1) and its kin"},
    {" retval ret ", "a result is known only in a .return probe, as $return or returnval()"},
    {" curtask current ", "write task_current()"},
    {" kstack ", "write backtrace()"},
    {" ustack ", "write ubacktrace()"},
    {" func ", "write ppfunc()"},
    {0},
};

static const char *look_up(const struct remedy *remedies, const char *name) {
    size_t length = strlen(name);
    for (; remedies->names; remedies++)
        for (const char *at = remedies->names; (at = strstr(at, name)); at += length)
            if (at[-1] == ' ' && at[length] == ' ')
                return remedies->advice;
    return NULL;
}

const char *remedy_for_function(const char *name) {
    return look_up(function_remedies, name);
}

const char *remedy_for_variable(struct sema *sema, const struct variable *variable) {
    const char *advice = look_up(variable_remedies, variable->name);
    if (advice || !find_functions(sema, variable->name, 0, variable->location).count)
        return advice;
    return arena_printf(sema->arena, "to call the function, write %s()", variable->name);
}

static char first_character(const struct node *node) {
    return node->location.source ? node->location.source->text[node->location.offset] : '\0';
}

static bool follows_decimal_point(const struct node *node) {
    const struct location *at = &node->location;
    return at->source && at->offset > 1 && isdigit((unsigned char)first_character(node)) &&
           at->source->text[at->offset - 1] == '.' &&
           isdigit((unsigned char)at->source->text[at->offset - 2]);
}

const char *remedy_for_operand(const struct node *operation, const struct node *operand) {
    if (operation->op == OP_ADD)
        return "strings are joined with . and .=";
    if (operation->op != OP_CONCATENATE)
        return NULL;
    if (follows_decimal_point(operation->right))
        return "numbers have no fractions, and . joins strings; use a smaller unit, or the fp_ functions";
    if (operand == operation->left && first_character(operand) == '$' && operation->right->kind == NODE_NAME)
        return ". joins strings; a member is reached with ->, even in a struct that is no pointer";
    return ". joins strings; sprint() turns a number into one";
}

struct survey {
    struct sema *sema;
    const struct function *function;
};

static bool is_literal(const struct node *node) {
    return node->kind == NODE_NUMBER || node->kind == NODE_STRING;
}

static bool offers(const struct function *function, const char *name) {
    vector_each (offered, &function->offered_names)
        if (strcmp(*offered, name) == 0)
            return true;
    return false;
}

/* A path is shown in quotes, or as an address, so it never starts with a slash. */
static void check_quoted_path(struct survey *survey, const struct node *test) {
    bool is_match = test->op == OP_MATCH || test->op == OP_NOT_MATCH;
    const struct node *name = test->left->kind == NODE_NAME ? test->left : test->right;
    const struct node *text = name == test->left ? test->right : test->left;
    if (name->kind != NODE_NAME || text->kind != NODE_STRING ||
        (is_match ? strncmp(text->text, "^/", 2) != 0 : text->text[0] != '/'))
        return;
    struct arena *arena = survey->sema->arena;
    const char *unquoted = arena_printf(arena, "%s_unquoted", name->text);
    if (offers(survey->function, unquoted) && variable_of(name)->assignments <= 1)
        sema_warn(
            survey->sema, test->location, arena_printf(arena, "use %s", unquoted),
            arena_printf(arena, "'%s' holds its text in quotes, so it never starts with /", name->text));
}

static void check_node(struct node **place, void *data) {
    struct survey *survey = data;
    struct node *node = *place;
    const struct node *test = node->kind == NODE_IF ? node->condition : NULL;
    if (test && test->kind == NODE_ASSIGN && test->op == OP_NONE && is_literal(test->right) &&
        !is_library_location(test->location))
        sema_warn(survey->sema, test->location,
                  "to compare, write ==", "this assigns, so the test always has the same result");
    if (node->kind != NODE_ASSIGN && node->left && node->right && !is_library_location(node->location) &&
        (node->op == OP_EQUAL || node->op == OP_NOT_EQUAL || node->op == OP_MATCH ||
         node->op == OP_NOT_MATCH))
        check_quoted_path(survey, node);
    node_each_child(node, check_node, data);
}

void warn_of_slips(struct sema *sema) {
    vector_each (function, &sema->model->functions)
        check_node(&(*function)->body, &(struct survey){sema, *function});
}
