/* Guesses whether a kprobe on a function would lose hits in interrupts that fentry would get. */
#pragma once

#include "compiler/probes/kernel_place.h"

/* Whether a parameter of this type, such as "struct file*", is a sign that no interrupt calls a function. */
bool only_tasks_pass(const char *type_name);
/* The place must have BTF. */
bool kprobe_may_miss_interrupts(const struct probe_context *context, const struct kernel_place *place);
