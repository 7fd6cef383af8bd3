/* Joins the table of system calls (calls.def) with the architecture's numbers for them. */
#pragma once

#include "compiler/arch/syscalls.h"
#include "compiler/base/dictionary.h"
#include "compiler/base/vector.h"
#include "compiler/probes/syscall/calls.h"
#include "compiler/probes/syscall/kinds.h"

struct syscall_argument {
    const char *name, *parameter;
    const struct argument_kind *kind;
    unsigned word; /* the index of its first word; a 64-bit argument of a 32-bit caller takes two */
};

/* One system call, for callers of one word size. */
struct syscall {
    const struct syscall_row *row;
    enum syscall_abi_id abi;
    int number;              /* NO_SYSCALL for a call that the architecture lacks */
    const char *kernel_name; /* without a multiplexer's prefix, such as "socketcall." */
    const char *probe;       /* the name under which wildcards match it */
    const char *name;
    const struct syscall_layout *layout; /* or NULL */
    bool has_long_time;
    VECTOR(struct syscall_argument) arguments;
    unsigned word_count; /* of all its arguments */
};

typedef VECTOR(const struct syscall *) syscall_list;

struct syscall_catalog {
    string_list probes;
    struct dictionary calls_by_probe; /* of syscall_list */
    /* A code for each kind of argument, which tells the decoder that wildcard probes share (tapset.c) how to
     * print it. 0 leaves the argument out. Otherwise the low KIND_TYPE_BITS hold its type, and the bits above
     * hold its "form": either a NAME_RANGE in the list of all names, or a small number that selects the
     * kind's `text`. */
    unsigned *codes;
};

enum {
    KIND_TYPE_BITS = 3,
    KIND_CODE_BITS = 21,
    CODES_PER_ATTRIBUTE = 3
};

struct syscall_catalog *build_syscall_catalog(struct arena *arena);

/* `list` may be NULL. */
string_list split_words(struct arena *arena, const char *list);

/* Returns `text` with each $X replaced. `values` is a NULL-terminated array of strings, each a letter and its
 * replacement: "wfoo" replaces $w by foo. */
const char *fill_in(struct arena *arena, const char *text, const char *const *values);

/* The script expressions that replace $w, $p, $n and $u (see kinds.h). */
struct argument_words {
    const char *own, *previous, *next, *used_length;
};

/* Fills in the expression of an argument's type or kind. `value` replaces $v. */
const char *fill_in_words(struct arena *arena, const char *text, const struct argument_words *words,
                          const char *value);

/* Whether argstr includes arguments of this kind. */
bool is_shown(const struct argument_kind *kind);
/* The type in which the kind is printed. An int that is shown by names is looked up as unsigned. */
enum argument_type shown_type(const struct argument_kind *kind);
/* Returns the bit that stands for a code's form in a set of forms. All forms that list names share one
 * bit. */
uint64_t form_bit(unsigned code);
