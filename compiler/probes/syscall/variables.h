/* The variables of a system call's probes. A NULL call stands for syscall_any. */
#pragma once

#include "compiler/probes/syscall/catalog.h"
#include "compiler/target/target.h"

struct script_variables {
    string_list names;
    struct dictionary texts;
};

/* With `shared`, name, argstr and retstr have the same text for every call. */
struct script_variables syscall_script_variables(struct arena *arena, const struct syscall *call,
                                                 bool returning, bool shared);
/* These two spare a wildcard the writing of all variables of all calls. The first gives the text of one that
 * is not named after an argument, or NULL. */
const char *common_variable(struct arena *arena, const struct syscall *call, bool returning, bool shared,
                            const char *name);
bool may_have_variable(const struct syscall *call, bool returning, const char *name);

cvariable_list syscall_c_variables(struct arena *arena, struct target *target, const struct syscall *call,
                                   bool returning);
