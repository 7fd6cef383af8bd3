/* Joins the table of calls with the architecture's numbers. */
#pragma once

#include "compiler/arch/syscalls.h"
#include "compiler/base/dictionary.h"
#include "compiler/base/vector.h"
#include "compiler/probes/syscall/calls.h"
#include "compiler/probes/syscall/kinds.h"

struct syscall_argument {
    const char *name, *parameter;
    const struct argument_kind *kind;
    unsigned word; /* the index of its first */
};

/* One call, as callers of one word size make it. */
struct syscall {
    const struct syscall_row *row;
    enum syscall_abi_id abi;
    int number;              /* NO_SYSCALL for a call that the architecture lacks */
    const char *kernel_name; /* without its multiplexer's */
    const char *probe;       /* the one that wildcards reach it by */
    const char *name;
    const struct syscall_layout *layout; /* or NULL */
    bool has_long_time;
    VECTOR(struct syscall_argument) arguments;
    unsigned word_count; /* that they take */
};

typedef VECTOR(const struct syscall *) syscall_list;

struct syscall_catalog {
    string_list probes;
    struct dictionary calls_by_probe; /* of syscall_list */
    /* By kind, what tells the decoder of wildcards how to show it: 0 for not at all, or else its form above
     * its type. A form is a NAME_RANGE in the list of all names, or a small number that stands for a text. */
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

/* `text` with each $X replaced by what follows the letter X in `values`, a NULL-terminated array. */
const char *fill_in(struct arena *arena, const char *text, const char *const *values);

/* Script expressions. */
struct argument_words {
    const char *own, *previous, *next, *used_length;
};

/* `text` is that of a type or a kind, and `value` a script expression. */
const char *fill_in_words(struct arena *arena, const char *text, const struct argument_words *words,
                          const char *value);

/* Whether argstr has it. */
bool is_shown(const struct argument_kind *kind);
/* Names are looked up without a sign. */
enum argument_type shown_type(const struct argument_kind *kind);
/* A bit for the form in a code. All lists of names share one. */
uint64_t form_bit(unsigned code);
