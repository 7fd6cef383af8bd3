/* Inserts instructions before linked bytecode, for needs that depend on the running kernel. */
#pragma once

#include "compiler/abi/program.h"

/* Returns a copy whose entry function starts with the prologue. */
struct bytecode with_prologue(struct arena *arena, const struct bytecode *bytecode,
                              const struct bpf_insn *prologue, size_t length);

/* Returns a copy with a new entry function. The old one follows it, so a call's distance is known. */
struct bytecode with_new_entry(struct arena *arena, const struct bytecode *bytecode,
                               const struct bpf_insn *entry, size_t length);
/* Adds another program's functions, for which no site is patched, to the end of `copy`. */
void append_bytecode(struct arena *arena, struct bytecode *copy, const struct bytecode *bytecode);
