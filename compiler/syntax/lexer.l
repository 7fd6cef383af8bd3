/* Splits text into lexemes. Every byte matches some rule, so the lexer itself never fails. */

%option reentrant prefix="tapster_" extra-type="struct arena *"
%option 8bit never-interactive nodefault warn
%option noyywrap noinput nounput noyyalloc noyyrealloc noyyfree

%{
#include "compiler/syntax/lexer.h"
#include "generated/syntax/grammar.h"

#define YY_DECL struct lexeme lexer_next(void *yyscanner)
#define OPERATOR(kind, op) return (struct lexeme){kind, op, yytext, (size_t)yyleng}
#define LEXEME(kind) OPERATOR(kind, OP_NONE)
#define yyterminate() return (struct lexeme){.kind = TOKEN_END}
%}

NAME_START  [A-Za-z_]
NAME_PART   [A-Za-z0-9_$]
STRING_PART [^"\\\n]|\\(.|\n)

%%

[ \t\n\r\f\v]+                   |
("#"|"//").*                     |
"/*"([^*]|"*"+[^*/])*"*"+"/"     LEXEME(LEXEME_SPACE);
"/*"([^*]|"*"+[^*/])*"*"*        LEXEME(LEXEME_OPEN_COMMENT);
"%{"([^%]|"%"+[^%}])*"%"+"}"     LEXEME(TOKEN_EMBEDDED);
"%{"([^%]|"%"+[^%}])*"%"*        LEXEME(LEXEME_OPEN_EMBEDDED);
\"{STRING_PART}*\"               LEXEME(TOKEN_STRING);
\"{STRING_PART}*                 LEXEME(LEXEME_OPEN_STRING);

"break"     LEXEME(TOKEN_BREAK);
"catch"     LEXEME(TOKEN_CATCH);
"continue"  LEXEME(TOKEN_CONTINUE);
"delete"    LEXEME(TOKEN_DELETE);
"else"      LEXEME(TOKEN_ELSE);
"for"       LEXEME(TOKEN_FOR);
"foreach"   LEXEME(TOKEN_FOREACH);
"function"  LEXEME(TOKEN_FUNCTION);
"global"    LEXEME(TOKEN_GLOBAL);
"if"        LEXEME(TOKEN_IF);
"in"        LEXEME(TOKEN_IN);
"limit"     LEXEME(TOKEN_LIMIT);
"next"      LEXEME(TOKEN_NEXT);
"private"   LEXEME(TOKEN_PRIVATE);
"probe"     LEXEME(TOKEN_PROBE);
"return"    LEXEME(TOKEN_RETURN);
"try"       LEXEME(TOKEN_TRY);
"while"     LEXEME(TOKEN_WHILE);
"@define"   LEXEME(TOKEN_DEFINE);

[$@]"#"|"@"[0-9]+|"$"[0-9][A-Za-z0-9_]*  LEXEME(LEXEME_ARGUMENT);
[0-9][A-Za-z0-9]*                        LEXEME(TOKEN_NUMBER);
{NAME_START}{NAME_PART}*                 LEXEME(TOKEN_NAME);
"@"{NAME_START}{NAME_PART}*              LEXEME(TOKEN_AT_NAME);
"$"+{NAME_START}{NAME_PART}*             LEXEME(TOKEN_TARGET_NAME);
"$"+                                     LEXEME(TOKEN_DOLLARS);

"%("   LEXEME(TOKEN_OPEN_CONDITIONAL);
"%?"   LEXEME(TOKEN_THEN_BRANCH);
"%:"   LEXEME(TOKEN_ELSE_BRANCH);
"%)"   LEXEME(TOKEN_CLOSE_CONDITIONAL);
"->"   LEXEME(TOKEN_ARROW);

"++"   OPERATOR(TOKEN_STEP, OP_ADD);
"--"   OPERATOR(TOKEN_STEP, OP_SUBTRACT);
"+"    OPERATOR('+', OP_ADD);
"-"    OPERATOR('-', OP_SUBTRACT);
"*"    OPERATOR('*', OP_MULTIPLY);
"/"    OPERATOR('/', OP_DIVIDE);
"%"    OPERATOR('%', OP_REMAINDER);
"."    OPERATOR('.', OP_CONCATENATE);
"&"    OPERATOR('&', OP_BIT_AND);
"|"    OPERATOR('|', OP_BIT_OR);
"^"    OPERATOR('^', OP_BIT_XOR);
"&&"   OPERATOR(TOKEN_AND, OP_AND);
"||"   OPERATOR(TOKEN_OR, OP_OR);
"<<"   OPERATOR(TOKEN_SHIFT, OP_SHIFT_LEFT);
">>"   OPERATOR(TOKEN_SHIFT, OP_SHIFT_RIGHT);
">>>"  OPERATOR(TOKEN_SHIFT, OP_SHIFT_RIGHT_UNSIGNED);
"=="   OPERATOR(TOKEN_COMPARE, OP_EQUAL);
"!="   OPERATOR(TOKEN_COMPARE, OP_NOT_EQUAL);
"<"    OPERATOR(TOKEN_COMPARE, OP_LESS);
"<="   OPERATOR(TOKEN_COMPARE, OP_LESS_EQUAL);
">"    OPERATOR(TOKEN_COMPARE, OP_GREATER);
">="   OPERATOR(TOKEN_COMPARE, OP_GREATER_EQUAL);
"=~"   OPERATOR(TOKEN_MATCH, OP_MATCH);
"!~"   OPERATOR(TOKEN_MATCH, OP_NOT_MATCH);
"+="   OPERATOR(TOKEN_ADD_ASSIGN, OP_ADD);
"-="   OPERATOR(TOKEN_ASSIGN, OP_SUBTRACT);
"*="   OPERATOR(TOKEN_ASSIGN, OP_MULTIPLY);
"/="   OPERATOR(TOKEN_ASSIGN, OP_DIVIDE);
"%="   OPERATOR(TOKEN_ASSIGN, OP_REMAINDER);
".="   OPERATOR(TOKEN_ASSIGN, OP_CONCATENATE);
"&="   OPERATOR(TOKEN_ASSIGN, OP_BIT_AND);
"|="   OPERATOR(TOKEN_ASSIGN, OP_BIT_OR);
"^="   OPERATOR(TOKEN_ASSIGN, OP_BIT_XOR);
"<<="  OPERATOR(TOKEN_ASSIGN, OP_SHIFT_LEFT);
">>="  OPERATOR(TOKEN_ASSIGN, OP_SHIFT_RIGHT);
"<<<"  OPERATOR(TOKEN_ASSIGN, OP_ACCUMULATE);

[(){}\[\],;:?=!~]             LEXEME(yytext[0]);
[\xc0-\xf7][\x80-\xbf]{1,3}|. LEXEME(LEXEME_STRAY);

%%

void *lexer_open(struct arena *arena, char *buffer, size_t length) {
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
