/* Reads kernel memory with a load instruction instead of a helper, which takes ten times as long. */
#pragma once

#include "compiler/base/options.h"
#include "compiler/bpf/assembler.h"
#include "compiler/target/target.h"

bool can_load_directly(struct target *target, const struct options *options);
/* Loads from the address in r1 into r0, which becomes 0 if the memory cannot be read. It changes r1 to r5,
 * as a call does. `size` is BPF_B, BPF_H, BPF_W or BPF_DW. */
void put_direct_load(struct assembler *code, struct target *target, int size);
/* Returns a function that loads the word at its argument, or NULL if the kernel cannot. */
struct generated_function *direct_loader(struct arena *arena, struct target *target,
                                         const struct options *options);
