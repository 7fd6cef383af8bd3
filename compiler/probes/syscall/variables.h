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
/* The next two functions let a wildcard avoid generating every variable of every call. This one returns the
 * text of a variable that is not named after an argument, such as argstr, or else NULL. */
const char *common_variable(struct arena *arena, const struct syscall *call, bool returning, bool shared,
                            const char *name);
/* A quick test that rules out most names which the call has no variable for. */
bool may_have_variable(const struct syscall *call, bool returning, const char *name);

cvariable_list syscall_c_variables(struct arena *arena, struct target *target, const struct syscall *call,
                                   bool returning);
