/* Advice on the mistakes that people bring from C, Python, awk and other tracers. Each function returns what
 * to write instead, or NULL if it has no advice. */
#pragma once

#include "compiler/sema/sema.h"

#define STRING_AS_CONDITION "a string is neither true nor false; compare it, as in text != \"\""

/* For a function or an @operator that does not exist, or that is given the wrong number of arguments. */
const char *remedy_for_function(const char *name);
const char *remedy_for_operator(const struct node *node);
/* For embedded C that mentions these names. */
const char *remedy_for_embedded_c(const string_list *names);
/* For a local of the function that nothing assigns. */
const char *remedy_for_variable(struct sema *sema, const struct function *function,
                                const struct variable *variable);
/* For a $variable that the probe lacks. */
const char *remedy_for_target_variable(struct binder *binder, const struct node *node);
/* For a -> or [] whose left side has no C type. */
const char *remedy_for_untyped_pointer(struct binder *binder, const struct node *node);
/* For a format that cannot be parsed, or that does not fit the number of values. */
const char *remedy_for_format(const char *format);
/* For an operand of an operator, or an argument of a call, that has the wrong type. */
const char *remedy_for_operand(const struct node *operation, const struct node *operand);
const char *remedy_for_argument(struct arena *arena, const struct node *call);
