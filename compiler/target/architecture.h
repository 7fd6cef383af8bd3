/* Where the processor and its calling convention keep things, as script expressions. */
#pragma once

#include "compiler/arch/machine.h"
#include "compiler/target/kernel.h"

/* In the "registers" context: the stack pointer at a function's first instruction, as seen there and as seen
 * once the function has returned. It pairs a call with its return. */
const char *frame_at_entry(void);
const char *frame_at_return(struct arena *arena);

/* A register of the "registers" context by its DWARF number, or NULL if the context lacks it. */
const char *register_expression(unsigned dwarf_number);
/* The register that passes integer argument `n`, from 0. */
unsigned argument_register_number(unsigned n);
const char *argument_expression(unsigned n);
/* Which word of the context an expression from those two stands for; -1 for any other. */
int register_word(const char *expression);

#define IN_FLOAT_REGISTER "it is in a floating-point register, which probes cannot read"

/* Sets the variable's expression or its pieces; or, if there are none, `why_none`. */
void locate_in_pieces(struct cvariable *variable, cpiece_list pieces, const char *why_none);
/* Gives each parameter its expression in the "registers" context at a function's first instruction, or the
 * reason why it has none. */
void locate_parameters(struct arena *arena, struct prototype *prototype, bool is_user_space);
/* $return in the "registers" context. */
struct cvariable locate_result(struct arena *arena, const struct ctype *type);

/* How many registers or stack words a value of this type takes. */
unsigned words_of(const struct ctype *type);
