/* The grammar of bpftrace's language, and of the declarations of C that may come before the probes. */

%require "3.6"
%define api.pure full
%define api.prefix {bpftrace_grammar_}
%define api.token.prefix {BT_}
%define api.value.type union
%define api.location.type {struct location}
%define parse.error custom
%define parse.lac full
%locations
%param {struct term_parser *parser}
%expect 0

%code requires {
#include "compiler/bpftrace/term.h"
#include "compiler/syntax/context.h"
#include "compiler/syntax/token.h"

struct term_parser {
    struct syntax_context *context;
    int start; /* the token that tells the grammar what to expect, or 0 once it is taken */
    token_list tokens;
    size_t taken;
    term_list result;
    struct term *base_type; /* of the declarators that are being parsed */
};
}

%code {
#include "compiler/syntax/limits.h"

#include <string.h>

/* The translation of a term can nest several times as deep as the term. */
enum { MAX_TERM_DEPTH = MAX_TREE_DEPTH / 4 };

#define ARENA (parser->context->arena)
#define LIST(...) \
    list_of(parser, (struct term *[]){__VA_ARGS__}, sizeof((struct term *[]){__VA_ARGS__}) / sizeof(struct term *))
#define TERM(what, where, ...) make_term(parser, (struct term){.kind = TERM_##what, .location = where, __VA_ARGS__})
#define BINARY(where, left, token, right) TERM(BINARY, where, .op = (token).op, .parts = LIST(left, right))

#define YYLLOC_DEFAULT(result, parts, count) \
    ((result) = (count) ? location_span(YYRHSLOC(parts, 1), YYRHSLOC(parts, count)) : YYRHSLOC(parts, 0))

/* Errors leave by longjmp, so bison's stacks must come from the arena, or they would leak. */
static _Thread_local struct arena *stack_arena;
#define YYMALLOC(size) arena_alloc(stack_arena, size)
#define YYFREE(memory) ((void)(memory))
#define YYMAXDEPTH (10 * MAX_TERM_DEPTH)

static int yylex(YYSTYPE *value, YYLTYPE *location, struct term_parser *parser);
static void yyerror(const YYLTYPE *location, struct term_parser *parser, const char *message);
static struct term *make_term(struct term_parser *parser, struct term term);
static term_list list_of(struct term_parser *parser, struct term **terms, size_t count);
static term_list with(struct term_parser *parser, term_list list, struct term *last);
static term_list joined(struct term_parser *parser, term_list first, term_list second);
static bool ends_in_value(term_list statements);
static struct term *make_index(struct term_parser *parser, struct location location, struct term *base, term_list keys);
static struct term *with_dimensions(struct term_parser *parser, struct term *type, term_list sizes);
}

%initial-action { stack_arena = ARENA; (void)yynerrs; }

%token END 0
%token START_SCRIPT START_EXPRESSION DIRECTIVE CHARACTER
%token <struct token>
    NAME NUMBER STRING VARIABLE PARAMETER MAP POINT TYPE ATTRIBUTE PREDICATE_END OPERAND_START
    BREAK COMPTIME CONFIG CONTINUE ELSE ENUM FOR IF LET MACRO RETURN STRUCT TYPEDEF TYPEOF UNROLL WHILE
    RANGE STEP AND OR SHIFT EQUALITY ORDER ASSIGN
    '=' '+' '-' '*' '/' '%' '&' '|' '^' '!' '~'

%right '?' ':'
%left OR
%left AND
%left '|'
%left '^'
%left '&'
%left EQUALITY
%left ORDER
%left SHIFT
%left '+' '-'
%left '*' '/' '%'

%type <struct token> assignment_operator member_name
%type <enum operator_kind> unary_operator
%type <bool> packed
%type <struct term *> declaration point predicate setting macro_parameter definition c_type declarator
    pointer_to_base bit_width enumerator block simple_statement compound_statement if_statement range let_type
    let_value value argument expression unary postfix primary type any_type field
%type <term_list> declarations points settings macro_parameters macro_parameter_list members declarators
    dimensions enumerators statements arguments argument_list fields

%%

start:
    START_SCRIPT declarations   { parser->result = $2; }
  | START_EXPRESSION expression { parser->result = LIST($2); }

declarations:
    %empty                   { $$ = (term_list){0}; }
  | declarations declaration { $$ = with(parser, $1, $2); }
  | declarations ';'
  | declarations TYPE ';'
  | declarations TYPEDEF c_type { parser->base_type = $3; } declarators ';' { $$ = joined(parser, $1, $5); }

declaration:
    points predicate block { $$ = TERM(PROBE, @1, .parts = joined(parser, LIST($2, $3), $1)); }
  | MACRO NAME '(' macro_parameters ')' block
        { $$ = TERM(MACRO, @2, .text = $2.text, .parts = joined(parser, LIST($6), $4)); }
  | CONFIG '=' '{' settings '}'         { $$ = TERM(CONFIG, @1, .parts = $4); }
  | CONFIG '=' '{' settings setting '}' { $$ = TERM(CONFIG, @1, .parts = with(parser, $4, $5)); }
  | LET MAP '=' expression ';'          { $$ = TERM(MAP_DECLARATION, @2, .text = $2.text, .parts = LIST($4)); }
  | definition

points:
    point            { $$ = LIST($1); }
  | points ',' point { $$ = with(parser, $1, $3); }

point:
    POINT { $$ = TERM(STRING, @1, .text = $1.text); }

predicate:
    %empty                       { $$ = NULL; }
  | '/' expression PREDICATE_END { $$ = $2; }

settings:
    %empty               { $$ = (term_list){0}; }
  | settings setting ';' { $$ = with(parser, $1, $2); }

setting:
    NAME '=' primary { $$ = TERM(FIELD, @1, .text = $1.text, .parts = LIST($3)); }

macro_parameters:
    %empty { $$ = (term_list){0}; }
  | macro_parameter_list

macro_parameter_list:
    macro_parameter                          { $$ = LIST($1); }
  | macro_parameter_list ',' macro_parameter { $$ = with(parser, $1, $3); }

macro_parameter:
    NAME     { $$ = TERM(NAME, @1, .text = $1.text); }
  | VARIABLE { $$ = TERM(VARIABLE, @1, .text = $1.text); }
  | MAP      { $$ = TERM(MAP, @1, .text = $1.text); }

/* C */

definition:
    STRUCT '{' members '}' packed { $$ = TERM(STRUCT, @1, .text = $1.text, .parts = $3, .number = $5); }
  | ENUM '{' enumerators '}'      { $$ = TERM(ENUM, @1, .text = $1.text, .parts = $3); }
  | ENUM '{' enumerators ',' '}'  { $$ = TERM(ENUM, @1, .text = $1.text, .parts = $3); }

packed:
    %empty    { $$ = false; }
  | ATTRIBUTE { $$ = true; }

members:
    %empty             { $$ = (term_list){0}; }
  | members c_type ';' { $$ = with(parser, $1, TERM(DECLARATION, @2, .text = "", .parts = LIST($2, NULL))); }
  | members c_type { parser->base_type = $2; } declarators ';' { $$ = joined(parser, $1, $4); }

c_type:
    TYPE { $$ = TERM(TYPE, @1, .text = $1.text); }
  | NAME { $$ = TERM(TYPE, @1, .text = $1.text); }
  | definition

declarators:
    declarator                 { $$ = LIST($1); }
  | declarators ',' declarator { $$ = with(parser, $1, $3); }

declarator:
    pointer_to_base NAME dimensions bit_width
        { $$ = TERM(DECLARATION, @2, .text = $2.text, .parts = LIST(with_dimensions(parser, $1, $3), $4)); }
  | pointer_to_base ':' expression { $$ = TERM(DECLARATION, @3, .text = "", .parts = LIST($1, $3)); }

pointer_to_base:
    %empty              { $$ = parser->base_type; }
  | pointer_to_base '*' { $$ = TERM(POINTER_TYPE, @2, .parts = LIST($1)); }

dimensions:
    %empty                        { $$ = (term_list){0}; }
  | dimensions '[' ']'            { $$ = with(parser, $1, NULL); }
  | dimensions '[' expression ']' { $$ = with(parser, $1, $3); }

bit_width:
    %empty         { $$ = NULL; }
  | ':' expression { $$ = $2; }

enumerators:
    enumerator                 { $$ = LIST($1); }
  | enumerators ',' enumerator { $$ = with(parser, $1, $3); }

enumerator:
    NAME                { $$ = TERM(FIELD, @1, .text = $1.text, .parts = LIST(NULL)); }
  | NAME '=' expression { $$ = TERM(FIELD, @1, .text = $1.text, .parts = LIST($3)); }

/* Statements */

block:
    '{' statements '}'                  { $$ = TERM(BLOCK, @1, .parts = $2, .number = ends_in_value($2)); }
  | '{' statements simple_statement '}' { $$ = TERM(BLOCK, @1, .parts = with(parser, $2, $3), .number = 1); }

statements:
    %empty                          { $$ = (term_list){0}; }
  | statements ';'
  | statements simple_statement ';' { $$ = with(parser, $1, $2); }
  | statements compound_statement   { $$ = with(parser, $1, $2); }

simple_statement:
    expression
  | unary assignment_operator value { $$ = TERM(ASSIGN, @$, .op = $2.op, .parts = LIST($1, $3)); }
  | LET VARIABLE let_type let_value { $$ = TERM(LET, @2, .text = $2.text, .parts = LIST($3, $4)); }
  | BREAK    { $$ = TERM(JUMP, @1, .text = "break"); }
  | CONTINUE { $$ = TERM(JUMP, @1, .text = "continue"); }
  | RETURN   { $$ = TERM(JUMP, @1, .text = "next"); }
  | RETURN expression { $$ = TERM(BLOCK, @1, .parts = LIST($2, TERM(JUMP, @1, .text = "next"))); }

assignment_operator: '=' | ASSIGN

let_type:
    %empty       { $$ = NULL; }
  | ':' any_type { $$ = $2; }

let_value:
    %empty    { $$ = NULL; }
  | '=' value { $$ = $2; }

compound_statement:
    block
  | if_statement
  | WHILE expression block  { $$ = TERM(WHILE, @1, .parts = LIST($2, $3)); }
  | UNROLL expression block { $$ = TERM(UNROLL, @1, .parts = LIST($2, $3)); }
  | FOR range block         { $$ = TERM(FOR, @1, .text = $2->text, .parts = with(parser, $2->parts, $3)); }
  | FOR '(' range ')' block { $$ = TERM(FOR, @1, .text = $3->text, .parts = with(parser, $3->parts, $5)); }

if_statement:
    IF expression block                   { $$ = TERM(IF, @2, .parts = LIST($2, $3, NULL)); }
  | IF expression block ELSE block        { $$ = TERM(IF, @2, .parts = LIST($2, $3, $5)); }
  | IF expression block ELSE if_statement { $$ = TERM(IF, @2, .parts = LIST($2, $3, $5)); }

range:
    VARIABLE ':' expression                  { $$ = TERM(FOR, @1, .text = $1.text, .parts = LIST($3, NULL)); }
  | VARIABLE ':' expression RANGE expression { $$ = TERM(FOR, @1, .text = $1.text, .parts = LIST($3, $5)); }

/* Expressions */

value: expression | block | if_statement

expression:
    unary
  | expression '?' value ':' expression { $$ = TERM(CHOICE, @$, .parts = LIST($1, $3, $5)); }
  | expression '?' ':' expression       { $$ = TERM(CHOICE, @$, .parts = LIST($1, NULL, $4)); }
  | expression OR expression            { $$ = BINARY(@$, $1, $2, $3); }
  | expression AND expression           { $$ = BINARY(@$, $1, $2, $3); }
  | expression '|' expression           { $$ = BINARY(@$, $1, $2, $3); }
  | expression '^' expression           { $$ = BINARY(@$, $1, $2, $3); }
  | expression '&' expression           { $$ = BINARY(@$, $1, $2, $3); }
  | expression EQUALITY expression      { $$ = BINARY(@$, $1, $2, $3); }
  | expression ORDER expression         { $$ = BINARY(@$, $1, $2, $3); }
  | expression SHIFT expression         { $$ = BINARY(@$, $1, $2, $3); }
  | expression '+' expression           { $$ = BINARY(@$, $1, $2, $3); }
  | expression '-' expression           { $$ = BINARY(@$, $1, $2, $3); }
  | expression '*' expression           { $$ = BINARY(@$, $1, $2, $3); }
  | expression '/' expression           { $$ = BINARY(@$, $1, $2, $3); }
  | expression '%' expression           { $$ = BINARY(@$, $1, $2, $3); }

unary:
    postfix
  | STEP unary           { $$ = TERM(STEP, @$, .op = $1.op, .parts = LIST($2)); }
  | unary_operator unary { $$ = TERM(UNARY, @$, .op = $1, .parts = LIST($2)); }
  | '(' type ')' unary   { $$ = TERM(CAST, @$, .parts = LIST($2, $4)); }

unary_operator:
    '-'      { $$ = OP_NEGATE; }
  | '!'      { $$ = OP_NOT; }
  | '~'      { $$ = OP_COMPLEMENT; }
  | '*'      { $$ = OP_MULTIPLY; }
  | '&'      { $$ = OP_BIT_AND; }
  | COMPTIME { $$ = OP_NONE; }

postfix:
    primary
  | postfix '[' argument_list ']' { $$ = make_index(parser, @$, $1, $3); }
  | postfix '.' member_name       { $$ = TERM(MEMBER, @$, .text = $3.text, .parts = LIST($1)); }
  | postfix STEP                  { $$ = TERM(STEP, @$, .op = $2.op, .number = 1, .parts = LIST($1)); }

member_name: NAME | NUMBER

primary:
    NUMBER                 { $$ = TERM(NUMBER, @$, .number = $1.number, .text = $1.text); }
  | STRING                 { $$ = TERM(STRING, @$, .text = $1.text); }
  | PARAMETER              { $$ = TERM(PARAMETER, @$, .number = $1.number); }
  | macro_parameter
  | NAME '(' arguments ')' { $$ = TERM(CALL, @$, .text = $1.text, .parts = $3); }
  | OPERAND_START statements simple_statement '}' { $$ = TERM(BLOCK, @1, .parts = with(parser, $2, $3), .number = 1); }
  | '(' value ')'          { $$ = $2; }
  | '(' value ',' arguments ')' { $$ = TERM(TUPLE, @$, .parts = joined(parser, LIST($2), $4)); }
  | '(' fields ')'         { $$ = TERM(TUPLE, @$, .parts = $2); }

fields:
    field            { $$ = LIST($1); }
  | fields ',' field { $$ = with(parser, $1, $3); }

field:
    NAME '=' value { $$ = TERM(FIELD, @1, .text = $1.text, .parts = LIST($3)); }

arguments:
    %empty { $$ = (term_list){0}; }
  | argument_list

argument_list:
    argument                   { $$ = LIST($1); }
  | argument_list ',' argument { $$ = with(parser, $1, $3); }

argument: value | type

type:
    TYPE                    { $$ = TERM(TYPE, @$, .text = $1.text); }
  | TYPEOF '(' argument ')' { $$ = TERM(TYPEOF, @$, .parts = LIST($3)); }
  | type '*'                { $$ = TERM(POINTER_TYPE, @$, .parts = LIST($1)); }
  | type '[' ']'            { $$ = TERM(ARRAY_TYPE, @$, .parts = LIST($1, NULL)); }
  | type '[' expression ']' { $$ = TERM(ARRAY_TYPE, @$, .parts = LIST($1, $3)); }

any_type:
    type
  | NAME dimensions { $$ = with_dimensions(parser, TERM(TYPE, @1, .text = $1.text), $2); }
  | NAME '*'        { $$ = TERM(POINTER_TYPE, @$, .parts = LIST(TERM(TYPE, @1, .text = $1.text))); }

%%

static int yylex(YYSTYPE *value, YYLTYPE *location, struct term_parser *parser) {
    int start = parser->start;
    parser->start = 0;
    value->BT_NAME = parser->tokens.items[start ? 0 : parser->taken++];
    *location = value->BT_NAME.location;
    return start ? start : value->BT_NAME.kind;
}

/* With custom syntax errors, bison calls this only when its stack is full. */
static void yyerror(const YYLTYPE *location, struct term_parser *parser, const char *message) {
    (void)message;
    fail_at(parser->context->diagnostics, *location, "statements and expressions nest more than %d deep",
            MAX_TERM_DEPTH);
}

static struct term *make_term(struct term_parser *parser, struct term term) {
    vector_each (part, &term.parts)
        if (*part && (*part)->depth >= term.depth)
            term.depth = (*part)->depth + 1;
    if (term.depth > MAX_TERM_DEPTH)
        yyerror(&term.location, parser, NULL);
    return arena_copy(ARENA, &term, sizeof term);
}

static term_list list_of(struct term_parser *parser, struct term **terms, size_t count) {
    return (term_list){arena_copy(ARENA, terms, count * sizeof *terms), count, count};
}

static term_list with(struct term_parser *parser, term_list list, struct term *last) {
    vector_push(ARENA, &list, last);
    return list;
}

static term_list joined(struct term_parser *parser, term_list first, term_list second) {
    vector_each (term, &second)
        vector_push(ARENA, &first, *term);
    return first;
}

/* A block or an if needs no semicolon, so it can be the value of the block that it ends. */
static bool ends_in_value(term_list statements) {
    return statements.count && (vector_last(&statements)->kind == TERM_BLOCK || vector_last(&statements)->kind == TERM_IF);
}

/* The first brackets after a map hold its keys. */
static struct term *make_index(struct term_parser *parser, struct location location, struct term *base, term_list keys) {
    if (base->kind == TERM_MAP && !base->parts.count)
        return TERM(MAP, location, .text = base->text, .parts = keys);
    if (keys.count > 1)
        fail_at(parser->context->diagnostics, location, "only a map takes several keys");
    return TERM(INDEX, location, .parts = LIST(base, keys.items[0]));
}

static struct term *with_dimensions(struct term_parser *parser, struct term *type, term_list sizes) {
    while (sizes.count--)
        type = TERM(ARRAY_TYPE, type->location, .parts = LIST(type, sizes.items[sizes.count]));
    return type;
}

/* Dozens of tokens may be allowed, so a row tests one token that stands for a whole class. The row is left out
 * if the token `unless` is allowed too. Operators are never listed. */
static const struct {
    int token, unless;
    const char *text;
} expectations[] = {
    {BT_POINT, BT_DIRECTIVE, "a probe"}, {BT_WHILE, BT_DIRECTIVE, "a statement"}, {BT_NUMBER, BT_WHILE, "an expression"},
    {BT_NAME, BT_NUMBER, "a name"},      {BT_VARIABLE, BT_NAME, "a variable"},    {'=', ';', "'='"},
    {')', BT_NUMBER, "')'"},             {']', BT_NUMBER, "']'"},                 {'{', BT_NUMBER, "'{'"},
    {BT_PREDICATE_END, BT_DIRECTIVE, "'/ {'"}, {':', ';', "':'"},                 {';', BT_POINT, "';'"},
    {'}', BT_DIRECTIVE, "'}'"},
};

static int yyreport_syntax_error(const yypcontext_t *context, struct term_parser *parser) {
    yysymbol_kind_t symbols[YYNTOKENS];
    bool allowed[YYNTOKENS] = {false};
    for (int i = yypcontext_expected_tokens(context, symbols, YYNTOKENS); i > 0; i--)
        allowed[symbols[i - 1]] = true;
    const char *choices = NULL;
    for (size_t i = 0; i < COUNT_OF(expectations); i++)
        if (allowed[YYTRANSLATE(expectations[i].token)] && !allowed[YYTRANSLATE(expectations[i].unless)] &&
            !(expectations[i].token == ';' && allowed[YYTRANSLATE(BT_WHILE)]))
            choices = choices ? arena_printf(ARENA, "%s or %s", choices, expectations[i].text) : expectations[i].text;
    const struct token *token = &parser->tokens.items[parser->taken - 1];
    const char *found = token->kind == BT_END      ? "the end of the script"
                        : token->kind == BT_STRING ? "this string"
                                                   : arena_printf(ARENA, "'%.40s'", token->text);
    if (!choices)
        fail_at(parser->context->diagnostics, token->location, "%s is not expected here", found);
    fail_at(parser->context->diagnostics, token->location, "expected %s before %s", choices, found);
}
