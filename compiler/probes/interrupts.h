/* Guesses whether a kprobe on a function would lose hits in interrupts that fentry would get. */
#pragma once

#include "compiler/probes/kernel_place.h"

/* The place must have BTF. */
bool kprobe_may_miss_interrupts(const struct probe_context *context, const struct kernel_place *place);
