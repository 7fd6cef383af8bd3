/* Translates an integer expression of C, such as "O_CREAT | O_EXCL", into the script language. */
#pragma once

#include "compiler/sema/sema.h"

/* A bound expression, and its type after C's integer promotions. The value is always within that type's
 * range. */
struct c_value {
    struct node *node; /* NULL if there is no value */
    bool is_long, is_unsigned;
};

struct c_translation {
    struct node *node;        /* NULL if the text cannot be translated */
    const char *unknown_name; /* if that is the reason */
};

/* c_expressions.c. The text has no comments. */
struct c_translation translate_c(struct binder *binder, const char *text, struct location location);
/* Returns the length of the identifier or number at the start of the text, or 0. */
size_t c_word_length(const char *text);

/* c_names.c: what a name in such an expression stands for. */
const char *without_c_comments(struct arena *arena, const char *text);
/* Returns the text that replaces the name, or NULL. If the macro takes an argument, a $ marks its place. */
const char *find_c_macro(struct sema *sema, const char *name, struct location from);
/* For a parameter of the function, a limit, an enumerator, or a constant that the library works out. */
struct c_value find_c_value(struct binder *binder, const char *name, struct location location);
bool is_c_constant(struct sema *sema, const char *name, struct location from);

/* How embedded C names a parameter of its function. */
#define C_PARAMETER_PREFIX "STAP_ARG_"
