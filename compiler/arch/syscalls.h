/* How programs of each word size make system calls. Each architecture has the tables in its syscalls.c.
 *
 * Each also has a syscall_facts.h, which is compiled for BPF and for the build machine too. It defines:
 *
 *   - SAVED_SYSCALL_NUMBER: the word of struct pt_regs whose lower half holds a call's number at its return.
 *   - EACH_SYSCALL_REGISTER: applies a macro to each word of struct pt_regs that can hold an argument.
 *   - COMPAT_FLAG: the bit that marks a 32-bit call, in the 32 bits at COMPAT_FLAG_OFFSET of the task. With
 *     these constants, most scripts on system calls need not read BTF.
 *   - NEW_TASKS_RETURN: whether a new task passes sys_exit, as if it returned from its parent's call.
 *   - KEY_EXECVE and so on: the SYSCALL_KEYs of the four calls that start a program.
 *   - may_be_exec_return(): whether a successful exec can return under that key.
 *   - was_exec(): whether a return of 0 under one of those keys really ends an exec, given the saved
 *     registers.
 *   - demultiplexed_key(): the key of the call that a multiplexer makes, given its word
 *     SAVED_MULTIPLEXED_CALL. Any other key is returned as it is.
 *   - ARCH_OPEN_FLAGS and so on: the flags whose values differ between architectures, for
 *     compiler/probes/syscall/kinds.def. */
#pragma once

#ifdef ARCH_X86_64
#include "compiler/arch/x86_64/syscall_facts.h"
#else
#include "compiler/arch/arm64/syscall_facts.h"
#endif

static inline bool is_exec(unsigned key) {
    return key == KEY_EXECVE || key == KEY_EXECVEAT || key == KEY_COMPAT_EXECVE || key == KEY_COMPAT_EXECVEAT;
}

enum syscall_abi_id {
    SYSCALL_NATIVE,
    SYSCALL_COMPAT,
    SYSCALL_ABI_COUNT,
};

enum {
    SYSCALL_WORDS = 6
};

/* The layout of a call whose arguments do not simply fill the registers in order. */
struct syscall_layout {
    const char *call;  /* "socketcall." stands for all of that multiplexer's calls */
    const char *order; /* a digit for each word: which register has it */
    int in_block; /* if not 0, the words lie in memory, and the first register of `order` points to them */
};

struct syscall_abi {
    /* The kernel's names, listed as compiler/text/names.h says. Those with a dot are the calls of a
     * multiplexer, numbered as syscall_keys.h says. */
    const char *numbers;
    const char *function_prefix; /* of the kernel's entry points */
    unsigned word_size;
    int first_with_long_time; /* from this number on, a time has 64 bits whatever the word size */
    unsigned char registers[SYSCALL_WORDS]; /* words of struct pt_regs */
    const struct syscall_layout *layouts;   /* ends with a NULL call; may be NULL */
};

extern const struct syscall_abi syscall_abis[SYSCALL_ABI_COUNT];
