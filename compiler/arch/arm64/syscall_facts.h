/* The constants and tests that compiler/arch/syscalls.h describes, for arm64. */
#pragma once

#include "compiler/arch/syscall_keys.h"

#include <stdbool.h>
#include <stdint.h>

/* Words of struct pt_regs, which starts with x0 to x30. */
enum {
    SAVED_X7 = 7,              /* a 32-bit program passes the number of its call here */
    SAVED_X8 = 8,              /* and a 64-bit program here */
    SAVED_FIRST_ARGUMENT = 34, /* orig_x0, since the result replaces x0 itself */
    SAVED_SYSCALL_NUMBER = 35, /* syscallno */
};

#define EACH_SYSCALL_REGISTER(apply) apply(SAVED_FIRST_ARGUMENT) apply(1) apply(2) apply(3) apply(4) apply(5)

enum {
    /* TIF_32BIT in thread_info.flags. */
    COMPAT_FLAG_OFFSET = 0,
    COMPAT_FLAG = 1 << 22,
    NEW_TASKS_RETURN = false,
    SAVED_MULTIPLEXED_CALL = SAVED_FIRST_ARGUMENT,

    KEY_EXECVE = SYSCALL_KEY(221, false),
    KEY_EXECVEAT = SYSCALL_KEY(281, false),
    KEY_COMPAT_EXECVE = SYSCALL_KEY(11, true),
    KEY_COMPAT_EXECVEAT = SYSCALL_KEY(387, true),
};

/* After an exec, the call's number is still the old program's, but the 32-bit flag is already the new
 * program's. So both word sizes are accepted. */
static inline bool may_be_exec_return(unsigned key) {
    key |= SYSCALL_KEY(0, true);
    return key == KEY_EXECVE + 1 || key == KEY_EXECVEAT + 1 || key == KEY_COMPAT_EXECVE ||
           key == KEY_COMPAT_EXECVEAT;
}

/* An exec clears the registers. Any other call leaves its number in one of these. */
static inline bool was_exec(const uint64_t *registers) {
    return (registers[SAVED_X7] | registers[SAVED_X8]) == 0;
}

static inline unsigned demultiplexed_key(unsigned key, uint16_t call) {
    (void)call;
    return key;
}

#define ARCH_O_DIRECT "O_DIRECT=0200000"
#define ARCH_OPEN_FLAGS \
    ARCH_O_DIRECT " O_LARGEFILE=0400000 O_TMPFILE=020040000 O_DIRECTORY=040000 O_NOFOLLOW=0100000"
#define ARCH_PROTECTION_FLAGS "PROT_BTI=0x10 PROT_MTE=0x20"
#define ARCH_MMAP_FLAGS ""
#define ARCH_PTRACE_REQUESTS                                                               \
    "PTRACE_GET_THREAD_AREA=22 PTRACE_SET_SYSCALL PTRACE_GETVFPREGS=27 PTRACE_SETVFPREGS " \
    "PTRACE_GETHBPREGS PTRACE_SETHBPREGS PTRACE_PEEKMTETAGS=33 PTRACE_POKEMTETAGS"
