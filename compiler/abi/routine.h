/* The table of routines: the C functions in runtime/lib that handlers call, from BPF or the interpreter.
 *
 *   ROUTINE(name, arity, signature, flags, bound, fault)
 *
 * In C a routine is `word name(word slot, ...)` with `arity` parameters in all, five at most.
 * A routine with a signature is also the script function `__name`. The signature is the result's
 * letter, a colon and a letter for each argument:
 *
 *   l  long        s  string, passed as its ref        v  no result
 *   n  a string literal that lists names (compiler/text/names.h), passed as the compiled table's ref
 *
 * A routine whose result is a string takes a sink (heap.h) after the slot, and appends to it. `bound` is
 * the most that it appends: a number, BOUND_NONE or BOUND_FIRST_STRING.
 *
 * A routine with a `fault` can fail, and then returns non-zero. That raises an error with `fault` as its
 * format and the first script argument as its detail. If such a routine has a long result, it is in
 * slot.result. */
#pragma once

#include "compiler/abi/frame_text.h"
#include "compiler/abi/record.h"
#include "compiler/abi/stack_needs.h"

enum routine_flag {
    ROUTINE_PURE = 1 << 0,        /* may be dropped if its result is unused */
    ROUTINE_STABLE = 1 << 1,      /* pure, without arguments and constant during a hit: evaluated once */
    ROUTINE_KERNEL_ONLY = 1 << 2, /* has only a BPF form, which the interpreter runs on demand */
    ROUTINE_USER_ONLY = 1 << 3,   /* has only a native form: not for kernel handlers */
    ROUTINE_PRINTS = 1 << 4,      /* adds to the slot's record, which the handler must then send */
    ROUTINE_READS_USER = 1 << 5,  /* it fails if user memory at its first argument cannot be read */
};

/* The bits above those flags hold the routine's enum stack_need (stack_needs.h). */
#define ROUTINE_NEEDS(needs) ((needs) << 8)
#define NEEDS_OF_ROUTINE(flags) ((flags) >> 8)

enum {
    BOUND_NONE = 0,
    BOUND_FIRST_STRING = -1
};

enum routine_id {
#define ROUTINE(name, ...) ROUTINE_##name,
#include "compiler/abi/routines/all.def"
#undef ROUTINE
    ROUTINE_COUNT,
};

struct routine {
    const char *name;
    unsigned arity;
    const char *signature; /* NULL if only generated code calls it */
    unsigned flags;
    int bound;
    const char *fault;
};

extern const struct routine routines[ROUTINE_COUNT];

#define ROUTINE_PARAMETERS_1 word
#define ROUTINE_PARAMETERS_2 word, word
#define ROUTINE_PARAMETERS_3 word, word, word
#define ROUTINE_PARAMETERS_4 word, word, word, word
#define ROUTINE_PARAMETERS_5 word, word, word, word, word
#define ROUTINE(name, arity, ...) word name(ROUTINE_PARAMETERS_##arity);
#include "compiler/abi/routines/all.def"
#undef ROUTINE
