/* How programs of each word size make system calls. One file for each architecture defines these. */
#pragma once

enum syscall_abi_id {
    SYSCALL_NATIVE,
    SYSCALL_COMPAT,
    SYSCALL_ABI_COUNT,
};

enum {
    SYSCALL_WORDS = 6
};

/* A call whose words do not simply fill the registers in order. */
struct syscall_layout {
    const char *call;  /* "socketcall." stands for all of that multiplexer's calls */
    const char *order; /* a digit for each word: which register has it */
    int in_block; /* if not 0, the words lie in memory, and the first register of `order` points to them */
};

struct syscall_abi {
    /* The kernel's names, listed as compiler/text/names.h says. Those with a dot are the calls of a
     * multiplexer, numbered as compiler/abi/event.h says. */
    const char *numbers;
    const char *function_prefix; /* of the kernel's entry points */
    unsigned word_size;
    int first_with_long_time; /* from this number on, a time has 64 bits whatever the word size */
    unsigned char registers[SYSCALL_WORDS]; /* offsets into struct pt_regs */
    const struct syscall_layout *layouts;   /* ends with a NULL call; may be NULL */
};

extern const struct syscall_abi syscall_abis[SYSCALL_ABI_COUNT];
