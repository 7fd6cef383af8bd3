/* The table of system calls, by argument list. It holds nothing that is particular to an architecture. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum result_base {
    RESULT_DECIMAL,
    RESULT_HEX,
    RESULT_OCTAL,
};

/* Every string is a list of words between spaces. */
struct syscall_row {
    /* The kernel's names for the calls that take these arguments. 32:NAME and 64:NAME hold for one word size.
     */
    const char *calls;
    /* NAME:KIND, or NAME/PARAMETER:KIND where the kernel's name, which $variables go by, is another.
     * A number gives the variable NAME and a pointer NAME_uaddr, and either NAME_str if its kind decodes it.
     * A string gives NAME, which is quoted, NAME_unquoted and NAME_uaddr. */
    const char *arguments;
    /* What follows "syscall."; the first call's name by default. Wildcards match only the first. */
    const char *probes;
    const char *compat_probe; /* takes the place of the first of those for 32-bit callers */
    const char *name;         /* the variable `name`; the first probe by default, and the kernel's for "=" */
    /* More variables, as NAME=OTHER for a second name, or NAME=EXPRESSION with $0 to $5 for the arguments. */
    const char *variables, *return_variables;
    enum result_base result;
    bool never_returns;
    bool returns_twice; /* in a new thread too */
    bool replaces_registers;
};

extern const struct syscall_row syscall_rows[];
extern const size_t syscall_row_count;
