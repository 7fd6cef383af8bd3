/* Splits a bpftrace script into lexemes. Every byte matches some rule, so the lexer itself never fails. */

%option reentrant prefix="bpftrace_" extra-type="struct arena *"
%option 8bit never-interactive nodefault warn
%option noyywrap noinput nounput noyyalloc noyyrealloc noyyfree

%{
#include "compiler/bpftrace/tokens.h"
#include "generated/bpftrace/grammar.h"

#define YY_DECL struct lexeme bpftrace_lexer_next(void *yyscanner, bool wants_point)
#define OPERATOR(kind, op) return (struct lexeme){kind, op, yytext, (size_t)yyleng}
#define LEXEME(kind) OPERATOR(kind, OP_NONE)
#define yyterminate() return (struct lexeme){.kind = BT_END}
%}

%s TOP

NAME        [A-Za-z_][A-Za-z0-9_]*
COMMENT     "/*"([^*]|"*"+[^*/])*"*"+"/"
STRING_PART [^"\\\n]|\\(.|\n)
POINT_PART  [^ \t\n\f\v,{/"]|\"{STRING_PART}*\"

%%

    BEGIN(wants_point ? TOP : INITIAL);

[ \t\n\f\v]+|\\\n            |
"//".*                       |
{COMMENT}                    LEXEME(LEXEME_SPACE);
"/*"([^*]|"*"+[^*/])*"*"*    LEXEME(LEXEME_OPEN_COMMENT);
"#"(.|\\\n|{COMMENT})*       LEXEME(BT_DIRECTIVE);
\"{STRING_PART}*\"           LEXEME(BT_STRING);
\"{STRING_PART}*             LEXEME(LEXEME_OPEN_STRING);
'([^'\\\n]|\\.)'             LEXEME(BT_CHARACTER);
"__attribute__"[ ]*"(("[^;{}\n]*"))" LEXEME(BT_ATTRIBUTE);

{NAME}                       LEXEME(BT_NAME);
    /* Only the providers whose names start with a u take paths. Elsewhere a slash starts the predicate. */
<TOP>[A-Za-z*][A-Za-z0-9_*]*(":"{POINT_PART}*)? |
<TOP>[uU][A-Za-z]*":"({POINT_PART}|"/")*        LEXEME(BT_POINT);

[0-9][A-Za-z0-9_]*           LEXEME(BT_NUMBER);
"$"{NAME}                    LEXEME(BT_VARIABLE);
"$"([0-9]+|"#")              LEXEME(BT_PARAMETER);
"@"{NAME}?                   LEXEME(BT_MAP);

"."|"->" LEXEME('.');
".."   LEXEME(BT_RANGE);
"++"   OPERATOR(BT_STEP, OP_ADD);
"--"   OPERATOR(BT_STEP, OP_SUBTRACT);
"+"    OPERATOR('+', OP_ADD);
"-"    OPERATOR('-', OP_SUBTRACT);
"*"    OPERATOR('*', OP_MULTIPLY);
"/"    OPERATOR('/', OP_DIVIDE);
"%"    OPERATOR('%', OP_REMAINDER);
"&"    OPERATOR('&', OP_BIT_AND);
"|"    OPERATOR('|', OP_BIT_OR);
"^"    OPERATOR('^', OP_BIT_XOR);
"!"    OPERATOR('!', OP_NOT);
"~"    OPERATOR('~', OP_COMPLEMENT);
"&&"   OPERATOR(BT_AND, OP_AND);
"||"   OPERATOR(BT_OR, OP_OR);
"<<"   OPERATOR(BT_SHIFT, OP_SHIFT_LEFT);
">>"   OPERATOR(BT_SHIFT, OP_SHIFT_RIGHT);
"=="   OPERATOR(BT_EQUALITY, OP_EQUAL);
"!="   OPERATOR(BT_EQUALITY, OP_NOT_EQUAL);
"<"    OPERATOR(BT_ORDER, OP_LESS);
"<="   OPERATOR(BT_ORDER, OP_LESS_EQUAL);
">"    OPERATOR(BT_ORDER, OP_GREATER);
">="   OPERATOR(BT_ORDER, OP_GREATER_EQUAL);
"+="   OPERATOR(BT_ASSIGN, OP_ADD);
"-="   OPERATOR(BT_ASSIGN, OP_SUBTRACT);
"*="   OPERATOR(BT_ASSIGN, OP_MULTIPLY);
"/="   OPERATOR(BT_ASSIGN, OP_DIVIDE);
"%="   OPERATOR(BT_ASSIGN, OP_REMAINDER);
"&="   OPERATOR(BT_ASSIGN, OP_BIT_AND);
"|="   OPERATOR(BT_ASSIGN, OP_BIT_OR);
"^="   OPERATOR(BT_ASSIGN, OP_BIT_XOR);
"<<="  OPERATOR(BT_ASSIGN, OP_SHIFT_LEFT);
">>="  OPERATOR(BT_ASSIGN, OP_SHIFT_RIGHT);

[(){}\[\],;:?=]               LEXEME(yytext[0]);
[\xc0-\xf7][\x80-\xbf]{1,3}|. LEXEME(LEXEME_STRAY);

%%

void *bpftrace_lexer_open(struct arena *arena, char *buffer, size_t length) {
    yyscan_t lexer = NULL;
    yylex_init_extra(arena, &lexer);
    yy_scan_buffer(buffer, length + 2, lexer);
    return lexer;
}

void *yyalloc(yy_size_t size, yyscan_t lexer) {
    return arena_alloc(yyget_extra(lexer), size);
}

/* flex never calls this, because the lexer has one buffer that holds the whole text. */
void *yyrealloc(void *memory, yy_size_t size, yyscan_t lexer) {
    (void)memory, (void)size, (void)lexer;
    return NULL;
}

void yyfree(void *memory, yyscan_t lexer) {
    (void)memory, (void)lexer;
}
