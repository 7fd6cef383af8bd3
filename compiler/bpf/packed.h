/* The BPF form of runtime/lib, as tables that pack.c writes when tapster is built. */
#pragma once

#include <linux/bpf.h>
#include <stdbool.h>
#include <stdint.h>

/* A function of runtime/lib. Its instructions refer to other functions by their index in packed_functions. */
struct packed_function {
    const char *name;
    uint32_t start, length; /* in packed_instructions; the length is 0 if it has no BPF form */
    uint8_t arity;
    bool is_global;
};

/* The routines come first, by enum routine_id, then the functions that only they use. */
extern const struct packed_function packed_functions[];
extern const unsigned packed_function_count;
extern const struct bpf_insn packed_instructions[];
