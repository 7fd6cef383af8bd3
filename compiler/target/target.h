/* The target is the system being traced: the running kernel, its modules and programs. Everything about it is
 * read on first use. */
#pragma once

#include "compiler/base/diagnostics.h"
#include "compiler/base/options.h"
#include "compiler/base/spelling.h"
#include "compiler/target/ctype.h"

struct target;
/* The kernel, a module, a program or a shared library. */
struct image;

/* Some bytes of a struct that is not in memory, and a script expression for their value. */
struct cpiece {
    uint64_t offset, size;
    const char *expression;
};

typedef VECTOR(struct cpiece) cpiece_list;

/* A C variable, and how a handler reads it. */
struct cvariable {
    const char *name;
    const struct ctype *type;
    /* A script expression such as "__context(2)" for its value, or for its address if in_memory.
     * compiler/sema narrows a value to its type. NULL if the variable is unavailable. */
    const char *expression;
    bool in_memory;
    cpiece_list pieces; /* if there are any, members are read from these and not from the expression */
    const char *why_unavailable;
    bool is_parameter;
    bool survives_return; /* in a return probe: the expression is valid there, and gives the value at entry */
};

typedef VECTOR(struct cvariable) cvariable_list;

struct target *target_open(struct arena *arena, struct diagnostics *diagnostics,
                           const struct options *options);

struct arena *target_arena(struct target *target);
const char *target_release(struct target *target);
const char *target_architecture(struct target *target);
/* "y", "m", a value, or "" if unset. */
const char *target_config(struct target *target, const char *name);
unsigned target_possible_cpus(struct target *target);
unsigned target_online_cpus(struct target *target);

/* Stops the compilation, saying what to do, if the kernel has no BTF. */
struct image *target_kernel(struct target *target);
/* The address of a kernel or module symbol; 0 if there is none, or if the kernel hides it. */
uint64_t target_symbol_address(struct target *target, const char *name);
/* If the kernel has the symbol but hides its address, a message that says so; else NULL. */
const char *target_why_hidden(struct target *target, const char *name);

/* Finds the type in @cast(p, name, where), such as "task_struct", "struct file" or "unsigned int". `where` is
 * as scripts write it: "kernel<linux/sched.h>", "nfs:kernel" or a path. If `where` is NULL, the image `home`
 * is searched, or the kernel if that is NULL too. On failure, returns NULL and sets `why` to a message. */
const struct ctype *target_find_type(struct target *target, struct image *home, const char *name,
                                     const char *where, const char **why);
/* Finds the variable in @var(name, where), or a $name that is not local. The arguments are as for
 * target_find_type. */
bool target_find_variable(struct target *target, struct image *home, const char *name, const char *where,
                          struct cvariable *variable, const char **why);
/* An enumerator of the kernel or of a loaded module. */
bool target_find_enumerator(struct target *target, const char *name, int64_t *value);
/* The expansion of one of the macros that macros.def lists, such as "0100" for O_CREAT; or NULL. */
const char *target_find_macro(struct target *target, const char *name);
void target_offer_macro_names(struct target *target, struct near_matches *matches);

bool image_is_user_space(const struct image *image);
