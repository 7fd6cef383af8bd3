/* The table of system calls, with a row for each list of arguments. It is the same on every architecture. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum result_base {
    RESULT_DECIMAL,
    RESULT_HEX,
    RESULT_OCTAL,
};

/* Every string is a list of words, separated by spaces. */
struct syscall_row {
    /* The kernel's names for the calls that take these arguments. 32:NAME and 64:NAME apply only to callers
     * of that word size. */
    const char *calls;
    /* Each argument is NAME:KIND, with a kind from kinds.def. It is NAME/PARAMETER:KIND if the kernel's name
     * for it, which the $variable has, is different.
     *
     * A number gives the script variable NAME, and a pointer gives NAME_uaddr. Both also give NAME_str if the
     * kind decodes them. A string gives NAME, which is quoted, NAME_unquoted and NAME_uaddr. */
    const char *arguments;
    /* The names that follow "syscall." in probe points; by default, the first of `calls`. Wildcards match
     * only the first name. */
    const char *probes;
    const char *compat_probe; /* replaces the first of `probes` for 32-bit callers */
    /* The value of the variable `name`; by default, the first of `probes`. "=" means the kernel's name. */
    const char *name;
    /* More variables, as NAME=OTHER for a second name, or NAME=EXPRESSION with $0 to $5 for the arguments. */
    const char *variables, *return_variables;
    enum result_base result;
    bool never_returns;
    bool returns_twice; /* it also returns in a new thread, as clone does */
    bool replaces_registers;
};

extern const struct syscall_row syscall_rows[];
extern const size_t syscall_row_count;
