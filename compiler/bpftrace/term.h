/* A script in bpftrace's language, as it was written. The comment on each kind of term shows its syntax, with
 * its parts numbered from 0. A part in brackets may be NULL. */
#pragma once

#include "compiler/syntax/tree.h"

enum term_kind {
    TERM_NUMBER,    /* number, as an unsigned one */
    TERM_STRING,    /* text */
    TERM_NAME,      /* text */
    TERM_VARIABLE,  /* text, with its $ */
    TERM_PARAMETER, /* $number, or $# if that is -1 */
    TERM_MAP,       /* text[parts], with its @; it may have no parts */
    TERM_UNARY,     /* op 0, where OP_MULTIPLY is *, OP_BIT_AND is & and OP_NONE is comptime */
    TERM_BINARY,    /* 0 op 1 */
    TERM_STEP,      /* ++0 or --0; with a number of 1, 0++ or 0-- */
    TERM_CHOICE,    /* 0 ? [1] : 2 */
    TERM_CALL,      /* text(parts) */
    TERM_MEMBER,    /* 0.text */
    TERM_INDEX,     /* 0[1] */
    TERM_TUPLE,     /* (parts) */
    TERM_FIELD,     /* text = [0], in a record, an enum or the config */
    TERM_CAST,      /* (0)1 */

    TERM_BLOCK,  /* { parts }; the number is 1 if no semicolon follows the last, which is then the value */
    TERM_IF,     /* if 0 1 else [2] */
    TERM_WHILE,  /* while 0 1 */
    TERM_UNROLL, /* unroll 0 1 */
    TERM_FOR,    /* for text : 0..[1] 2 */
    TERM_ASSIGN, /* 0 op= 1 */
    TERM_LET,    /* let text : [0] = [1] */
    TERM_JUMP,   /* text is the statement of tapster's language for break, continue or return */

    TERM_TYPE,         /* text, such as "struct file" or "unsigned long" */
    TERM_TYPEOF,       /* typeof(0) */
    TERM_POINTER_TYPE, /* 0 * */
    TERM_ARRAY_TYPE,   /* 0[[1]] */
    TERM_STRUCT,       /* text { parts }, also for a union; the number is 1 if it is packed */
    TERM_ENUM,         /* text { parts } */
    TERM_DECLARATION,  /* 0 text : [1], a member or a typedef */

    TERM_PROBE,           /* 2... /[0]/ 1, where each attach point is a TERM_STRING */
    TERM_MACRO,           /* macro text(1...) 0 */
    TERM_CONFIG,          /* config = { parts } */
    TERM_MAP_DECLARATION, /* let text = 0 */
};

typedef VECTOR(struct term *) term_list;

struct term {
    enum term_kind kind;
    enum operator_kind op;
    struct location location;
    const char *text;
    int64_t number;
    term_list parts;
    unsigned depth; /* of the tree below it */
};

#define PART(term, index) ((term)->parts.items[index])
