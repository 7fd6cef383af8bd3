/* Script expressions for registers, and for the arguments and results that the calling convention puts in
 * them. They are valid in the "registers" context, where __context(n) is word n of struct pt_regs. */
#pragma once

#include "compiler/arch/machine.h"
#include "compiler/target/kernel.h"

/* The stack pointer as it was at a function's first instruction. The first expression is for a probe at that
 * instruction, and the second for one after the return. Equal values pair a call with its return. */
const char *frame_at_entry(void);
const char *frame_at_return(struct arena *arena);

/* A register of the "registers" context by its DWARF number, or NULL if the context lacks it. */
const char *register_expression(unsigned dwarf_number);
/* The register that passes integer argument `n`, from 0. */
unsigned argument_register_number(unsigned n);
const char *argument_expression(unsigned n);
/* The reverse of register_expression(): the index in the context that the expression reads, or -1. */
int register_word(const char *expression);

#define IN_FLOAT_REGISTER "it is in a floating-point register, which probes cannot read"

/* Sets the variable's expression or its pieces. If `pieces` is empty, the variable is unavailable for the
 * reason `why_none`. */
void locate_in_pieces(struct cvariable *variable, cpiece_list pieces, const char *why_none);
/* Gives each parameter its expression in the "registers" context at a function's first instruction, or the
 * reason why it has none. */
void locate_parameters(struct arena *arena, struct prototype *prototype, bool is_user_space);
/* $return in the "registers" context. */
struct cvariable locate_result(struct arena *arena, const struct ctype *type);

/* How many registers or stack words a value of this type takes. */
unsigned words_of(const struct ctype *type);
