/* The grammar. Actions of more than a line or two are in actions.c.
 *
 * Statements need no separator, so "a \n -b" could be one statement or two. The rule is that a construct
 * takes every token it can: a rule marked %prec SHORTEST loses to any token that would continue it. */

%require "3.6"
%define api.pure full
%define api.prefix {grammar_}
%define api.token.prefix {TOKEN_}
%define api.value.type union
%define api.location.type {struct location}
%define parse.error custom
%define parse.lac full
%locations
%param {struct parser *parser}
%expect 0

/* The first error ends the parse, so the count of errors is never read. gcc 16 would warn about that. */
%initial-action { (void)yynerrs; }

%code requires {
#include "compiler/syntax/actions.h"
}

%code {
#include "compiler/syntax/limits.h"

#define ARENA (parser->context->arena)
#define NODE(what, where, ...) \
    ((struct node *)arena_copy(ARENA, &(struct node){.kind = what, .location = where, __VA_ARGS__}, sizeof(struct node)))
#define BINARY(left, token, right) node_binary(ARENA, (token).op, left, right)

#define YYLLOC_DEFAULT(result, parts, count) \
    ((result) = (count) ? location_span(YYRHSLOC(parts, 1), YYRHSLOC(parts, count)) : YYRHSLOC(parts, 0))

/* Errors leave by longjmp, so bison's stacks must come from the arena, or they would leak. One level of a
 * tree takes at most nine entries of a stack. */
static _Thread_local struct arena *stack_arena; /* YYMALLOC is not given the parser */
#define YYMALLOC(size) arena_alloc(stack_arena, size)
#define YYFREE(memory) ((void)(memory))
#define YYMAXDEPTH (10 * MAX_TREE_DEPTH)

static int yylex(YYSTYPE *value, YYLTYPE *location, struct parser *parser);
static void yyerror(const YYLTYPE *location, struct parser *parser, const char *message);
}

%initial-action { stack_arena = ARENA; }

%token END 0
%token START_SCRIPT START_EXPRESSION START_STATEMENTS START_POINTS
%token DEFINE OPEN_CONDITIONAL THEN_BRANCH ELSE_BRANCH CLOSE_CONDITIONAL INVALID /* for the preprocessor */
%token <struct token>
    /* token_is_word takes these as a range, from NAME to WHILE. */
    NAME BREAK CATCH CONTINUE DELETE ELSE FOR FOREACH FUNCTION GLOBAL IF IN LIMIT NEXT PRIVATE PROBE RETURN TRY WHILE
    NUMBER STRING EMBEDDED AT_NAME TARGET_NAME DOLLARS
    ARROW STEP AND OR SHIFT COMPARE MATCH ASSIGN ADD_ASSIGN
    '=' '+' '-' '*' '/' '%' '.' '&' '|' '^'

%precedence SHORTEST
%precedence ELSE ';'
%left OR
%left AND
%left '|'
%left '^'
%left '&'
%left SHIFT
%left '.'
%left '+' '-'
%left '*' '/' '%'
%precedence STEP '(' '[' '!' '~' NAME NUMBER STRING EMBEDDED AT_NAME TARGET_NAME

%type <struct token> word word_but_if glued_word component_name assignment_operator
%type <bool> function_start global_start wraps
%type <enum value_type> type
%type <enum operator_kind> unary_operator
%type <int> direction sort_mark
%type <struct alias *> alias_names
%type <probe_point_list> points point path step
%type <struct point_marks> marks
%type <struct node *> literal argument guard priority function_body block statement body simple_statement
    optional_expression message loop_head loop_keys loop_key_list loop_collection limit expression
    sliced logical membership collection comparison ordering arithmetic unary addressed postfix primary key
%type <node_list> statements arguments expressions keys

%%

start:
    START_SCRIPT declarations
  | START_EXPRESSION expression { parser->result = checked(parser, $2); }
  | START_STATEMENTS statements { parser->result = checked(parser, NODE(NODE_BLOCK, @$, .list = $2)); }
  | START_POINTS points         { add_probe(parser, @2, $2, node_new(ARENA, NODE_BLOCK, @2)); }

declarations:
    %empty
  | declarations declaration

declaration:
    probe_start points block                    { add_probe(parser, @1, $2, $3); }
  | probe_start alias_names points block        { add_alias(parser, $2, $3, $4, NULL); }
  | probe_start alias_names points block ',' block { add_alias(parser, $2, $3, $4, $6); }
  | function_head '(' parameters ')' priority function_body { add_function(parser, $5, $6); }
  | globals
  | globals ';'
  | EMBEDDED { vector_push(ARENA, &parser->script->embedded, NODE(NODE_EMBEDDED, @1, .text = $1.text)); }

/* Globals */

globals:
    global_start { parser->is_private = $1; } global
  | globals ',' global

global_start:
    GLOBAL         { $$ = false; }
  | PRIVATE GLOBAL { $$ = true; }
  | PRIVATE        { $$ = true; }

global:
    NAME wraps                 { add_global(parser, &$1, $2, NULL, NULL); }
  | NAME wraps '[' literal ']' { add_global(parser, &$1, $2, $4, NULL); }
  | NAME '=' literal           { add_global(parser, &$1, false, NULL, $3); }

wraps:
    %empty { $$ = false; }
  | '%'    { $$ = true; }

literal:
    NUMBER     { $$ = node_number(ARENA, @$, $1.number); }
  | '-' NUMBER { $$ = make_unary(parser, @$, OP_NEGATE, node_number(ARENA, @2, $2.number)); }
  | STRING     { $$ = node_string(ARENA, @$, $1.text); }

/* Functions */

function_head:
    function_start NAME type { begin_function(parser, &$2, $1, $3); }

function_start:
    FUNCTION         { $$ = false; }
  | PRIVATE FUNCTION { $$ = true; }

parameters:
    %empty
  | parameter_list
  | parameter_list ','

parameter_list:
    parameter
  | parameter_list ',' parameter

parameter:
    NAME type { vector_push(ARENA, &parser->function->parameters, (struct parameter){$1.text, @1, $2}); }

type:
    %empty   { $$ = TYPE_UNKNOWN; }
  | ':' NAME { $$ = named_type(parser, &$2); }

priority:
    %empty     { $$ = NULL; }
  | ':' NUMBER { $$ = node_number(ARENA, @2, $2.number); }

function_body:
    block
  | EMBEDDED { $$ = NODE(NODE_EMBEDDED, @1, .text = $1.text); }

/* Probes. The value of points, point, path and step is a list, because braces expand to several points. */

probe_start:
    PROBE { parser->in_probe = true; parser->saw_braces = parser->is_epilogue = false; }

alias_names:
    points '='                    { $$ = name_alias(parser, NULL, $1, false); }
  | points ADD_ASSIGN             { $$ = name_alias(parser, NULL, $1, true); }
  | alias_names points '='        { $$ = name_alias(parser, $1, $2, false); }
  | alias_names points ADD_ASSIGN { $$ = name_alias(parser, $1, $2, true); }

points:
    point
  | points ',' point { $$ = $1; vector_each(point, &$3) vector_push(ARENA, &$$, *point); }

point:
    path marks guard { $$ = finish_points(parser, @1, $1, $2, $3); }

path:
    step
  | path '.' step { $$ = join_points(parser, @$, $1, $3); }

step:
    component_name argument { $$ = make_point(parser, @$, $1.text, $2); }
  | '{' points '}'          { $$ = $2; parser->saw_braces = true; }

component_name:
    word
  | '*'
  | component_name glued_word { $$ = glue(parser, $1, &$2); }

glued_word: word_but_if | '*' | NUMBER
word: word_but_if | IF
word_but_if:
    NAME | BREAK | CATCH | CONTINUE | DELETE | ELSE | FOR | FOREACH | FUNCTION | GLOBAL | IN | LIMIT | NEXT
  | PRIVATE | PROBE | RETURN | TRY | WHILE

argument:
    %empty          { $$ = NULL; }
  | '(' literal ')' { $$ = $2; }

marks:
    %empty { $$ = (struct point_marks){false, false}; }
  | '?'    { $$ = (struct point_marks){.optional = true}; }
  | '!'    { $$ = (struct point_marks){.optional = true, .sufficient = true}; }

guard:
    %empty                { $$ = NULL; }
  | IF '(' expression ')' { $$ = $3; }

/* Statements */

block:
    '{' statements '}' { $$ = NODE(NODE_BLOCK, @1, .list = $2); }

statements:
    %empty               { $$ = (node_list){0}; }
  | statements ';'
  | statements statement { $$ = $1; vector_push(ARENA, &$$, $2); }

body:
    statement
  | ';' { $$ = node_new(ARENA, NODE_BLOCK, @1); }

statement:
    block
  | simple_statement %prec SHORTEST
  | simple_statement ';'
  | IF '(' expression ')' body %prec SHORTEST { $$ = NODE(NODE_IF, @1, .condition = $3, .then = $5); }
  | IF '(' expression ')' body ELSE body { $$ = NODE(NODE_IF, @1, .condition = $3, .then = $5, .otherwise = $7); }
  | WHILE '(' expression ')' body        { $$ = NODE(NODE_FOR, @1, .condition = $3, .body = $5); }
  | FOR '(' optional_expression ';' optional_expression ';' optional_expression ')' body
        { $$ = NODE(NODE_FOR, @1, .condition = $5, .start = $3, .step = $7, .body = $9); }
  | FOREACH '(' loop_collection limit ')' body { $$ = $3; $$->location = @1; $$->limit = $4; $$->body = $6; }
  | TRY block CATCH message block { $$ = NODE(NODE_TRY, @1, .attempt = $2, .message = $4, .recovery = $5); }

simple_statement:
    expression            { $$ = NODE(NODE_EXPRESSION, @1, .left = $1); }
  | BREAK                 { $$ = node_new(ARENA, NODE_BREAK, @1); }
  | CONTINUE              { $$ = node_new(ARENA, NODE_CONTINUE, @1); }
  | NEXT                  { $$ = node_new(ARENA, NODE_NEXT, @1); }
  | RETURN %prec SHORTEST { $$ = make_return(parser, @1, NULL); }
  | RETURN expression     { $$ = make_return(parser, @1, $2); }
  | DELETE expression     { $$ = NODE(NODE_DELETE, @1, .left = $2); }

optional_expression:
    %empty { $$ = NULL; }
  | expression

message:
    %empty       { $$ = NULL; }
  | '(' NAME ')' { $$ = NODE(NODE_NAME, @2, .text = $2.text); }

/* The value of each part of a foreach is the NODE_FOREACH as built so far. */

loop_collection:
    loop_head IN sliced sort_mark         { $$ = sort_loop(parser, @4, $1, 0, $4); $$->collection = $3; }
  | loop_head IN sliced AT_NAME direction { $$ = sort_loop(parser, @5, $1, 0, $5); $$->collection = $3; $$->text = $4.text + 1; }
  | loop_head IN sliced AT_NAME '(' expression ')' direction
        { $$ = sort_loop(parser, @8, $1, 0, $8); $$->collection = $3; $$->text = $4.text + 1; $$->sort_argument = read_decimal(parser, $6); }

loop_head:
    loop_keys
  | NAME sort_mark '=' loop_keys
        { $$ = sort_loop(parser, @2, $4, 0, $2); $$->bound_value = NODE(NODE_NAME, @1, .text = $1.text, .is_built_in = $1.from_built_in_macro); }

loop_keys:
    NAME sort_mark        { $$ = add_loop_key(parser, NULL, &$1, $2); }
  | '[' loop_key_list ']' { $$ = $2; }

loop_key_list:
    NAME sort_mark                   { $$ = add_loop_key(parser, NULL, &$1, $2); }
  | loop_key_list ',' NAME sort_mark { $$ = add_loop_key(parser, $1, &$3, $4); }

sliced:
    collection
  | collection '[' keys ']' { $$ = make_index(parser, @$, $1, $3); }

sort_mark:
    %empty { $$ = 0; }
  | direction

direction:
    '+' { $$ = 1; }
  | '-' { $$ = -1; }

limit:
    %empty           { $$ = NULL; }
  | LIMIT expression { $$ = $2; }

/* Expressions, loosest first */

expression:
    logical %prec SHORTEST
  | logical assignment_operator expression { $$ = NODE(NODE_ASSIGN, @$, .op = $2.op, .left = $1, .right = $3); }
  | logical '?' expression ':' expression  { $$ = NODE(NODE_CONDITIONAL, @$, .condition = $1, .then = $3, .otherwise = $5); }

assignment_operator: '=' | ADD_ASSIGN | ASSIGN

logical:
    membership
  | logical OR logical  { $$ = BINARY($1, $2, $3); }
  | logical AND logical { $$ = BINARY($1, $2, $3); }
  | logical '|' logical { $$ = BINARY($1, $2, $3); }
  | logical '^' logical { $$ = BINARY($1, $2, $3); }
  | logical '&' logical { $$ = BINARY($1, $2, $3); }

membership:
    comparison
  | comparison IN collection   { $$ = NODE(NODE_IN, @$, .left = $3); vector_push(ARENA, &$$->list, $1); }
  | '[' keys ']' IN collection { $$ = NODE(NODE_IN, @$, .left = $5, .list = $2); }

collection:
    NAME                      { $$ = NODE(NODE_NAME, @$, .text = $1.text); }
  | AT_NAME '(' arguments ')' { $$ = NODE(NODE_AT, @$, .text = $1.text + 1, .list = $3); }

comparison:
    ordering
  | arithmetic MATCH STRING { $$ = BINARY($1, $2, node_string(ARENA, @3, $3.text)); }

ordering:
    arithmetic %prec SHORTEST
  | ordering COMPARE arithmetic %prec SHORTEST { $$ = BINARY($1, $2, $3); }

arithmetic:
    unary
  | arithmetic SHIFT arithmetic { $$ = BINARY($1, $2, $3); }
  | arithmetic '.' arithmetic   { $$ = BINARY($1, $2, $3); }
  | arithmetic '+' arithmetic   { $$ = BINARY($1, $2, $3); }
  | arithmetic '-' arithmetic   { $$ = BINARY($1, $2, $3); }
  | arithmetic '*' arithmetic   { $$ = BINARY($1, $2, $3); }
  | arithmetic '/' arithmetic   { $$ = BINARY($1, $2, $3); }
  | arithmetic '%' arithmetic   { $$ = BINARY($1, $2, $3); }

unary:
    addressed %prec SHORTEST
  | addressed STEP       { $$ = NODE(NODE_POSTFIX, @$, .op = $2.op, .left = $1); }
  | STEP addressed       { $$ = NODE(NODE_ASSIGN, @$, .op = $1.op, .left = $2, .right = node_number(ARENA, @1, 1)); }
  | unary_operator unary { $$ = make_unary(parser, @$, $1, $2); }

unary_operator:
    '+' { $$ = OP_PLUS; }
  | '-' { $$ = OP_NEGATE; }
  | '!' { $$ = OP_NOT; }
  | '~' { $$ = OP_COMPLEMENT; }

addressed:
    postfix %prec SHORTEST
  | '&' postfix %prec SHORTEST { $$ = NODE(NODE_ADDRESS, @$, .left = $2); }

postfix:
    primary
  | postfix '[' keys ']' { $$ = make_index(parser, @$, $1, $3); }
  | postfix ARROW word   { $$ = make_suffixed(parser, @$, NODE_MEMBER, $1, $3.text); }
  | postfix DOLLARS      { $$ = make_pretty(parser, @$, $1, $2.text); }

primary:
    NUMBER                    { $$ = node_number(ARENA, @$, $1.number); $$->text = $1.text; }
  | STRING                    { $$ = node_string(ARENA, @$, $1.text); }
  | EMBEDDED                  { $$ = NODE(NODE_EMBEDDED, @$, .text = $1.text); }
  | TARGET_NAME               { $$ = make_suffixed(parser, @$, NODE_TARGET_VARIABLE, NULL, $1.text + 1); }
  | NAME %prec SHORTEST       { $$ = NODE(NODE_NAME, @$, .text = $1.text); }
  | NAME '(' arguments ')'    { $$ = NODE(NODE_CALL, @$, .text = $1.text, .list = $3, .is_built_in = $1.from_built_in_macro); }
  | AT_NAME %prec SHORTEST    { $$ = NODE(NODE_AT, @$, .text = $1.text + 1); }
  | AT_NAME '(' arguments ')' { $$ = make_operator(parser, @$, $1.text + 1, $3); }
  | '(' expression ')'        { $$ = $2; $$->location = @$; }

arguments:
    %empty { $$ = (node_list){0}; }
  | expressions

expressions:
    expression                 { $$ = (node_list){0}; vector_push(ARENA, &$$, $1); }
  | expressions ',' expression { $$ = $1; vector_push(ARENA, &$$, $3); }

keys:
    key          { $$ = (node_list){0}; vector_push(ARENA, &$$, $1); }
  | keys ',' key { $$ = $1; vector_push(ARENA, &$$, $3); }

key:
    expression
  | '*' { $$ = node_new(ARENA, NODE_WILDCARD, @$); }

%%

static int yylex(YYSTYPE *value, YYLTYPE *location, struct parser *parser) {
    value->TOKEN_NAME = *parser_advance(parser);
    *location = parser->current.location;
    return parser->current.kind;
}

/* With custom syntax errors, bison calls this only when its stack is full. */
static void yyerror(const YYLTYPE *location, struct parser *parser, const char *message) {
    (void)message;
    fail_too_deep(parser, *location);
}

/* What a syntax error lists as expected. Dozens of tokens may be allowed, so a row tests one token that
 * stands for a whole class, such as WHILE for "a statement". The row is left out if the token `unless` is
 * allowed too, since `token` is then only part of a wider class. Operators are never listed. */
static const struct expectation {
    int token, unless;
    const char *text;
} expectations[] = {
    {TOKEN_PROBE, TOKEN_WHILE, "'probe'"},
    {TOKEN_FUNCTION, TOKEN_WHILE, "'function'"},
    {TOKEN_GLOBAL, TOKEN_WHILE, "'global'"},
    {TOKEN_WHILE, TOKEN_PROBE, "a statement"},
    {TOKEN_TARGET_NAME, TOKEN_WHILE, "an expression"},
    {TOKEN_NAME, TOKEN_NUMBER, "a name"},
    {TOKEN_NUMBER, TOKEN_NAME, "a number"},
    {TOKEN_STRING, TOKEN_NAME, "a string"},
    {TOKEN_CATCH, TOKEN_NAME, "'catch'"},
    {'(', '-', "'('"},
    {')', TOKEN_NAME, "')'"},
    {']', TOKEN_INVALID, "']'"},
    {'{', TOKEN_TARGET_NAME, "'{'"},
    {'}', TOKEN_INVALID, "'}'"},
    {':', TOKEN_INVALID, "':'"},
    {';', TOKEN_NAME, "';'"},
    {',', TOKEN_INVALID, "','"},
};

static int yyreport_syntax_error(const yypcontext_t *context, struct parser *parser) {
    yysymbol_kind_t symbols[YYNTOKENS];
    bool allowed[YYNTOKENS] = {false};
    for (int i = yypcontext_expected_tokens(context, symbols, YYNTOKENS); i > 0; i--)
        allowed[symbols[i - 1]] = true;
#define ALLOWED(token) allowed[YYTRANSLATE(token)]

    if (ALLOWED('.') && ALLOWED(TOKEN_IF) && !ALLOWED(TOKEN_AND))
        fail_after_point(parser, &parser->current);
    string_list choices = {0};
    for (const struct expectation *row = expectations; row < expectations + COUNT_OF(expectations); row++)
        if (ALLOWED(row->token) && !ALLOWED(row->unless))
            vector_push(ARENA, &choices, row->text);
    if (!choices.count && !ALLOWED(TOKEN_END))
        vector_push(ARENA, &choices, ALLOWED(TOKEN_IN) ? "'in'" : "'+' or '-'");
    fail_with_choices(parser, &choices);
}
