/* The constants and tests that compiler/arch/syscalls.h describes, for x86-64. */
#pragma once

#include "compiler/arch/syscall_keys.h"

#include <stdbool.h>
#include <stdint.h>

/* Words of struct pt_regs. */
enum {
    SAVED_BP = 4,
    SAVED_BX = 5,
    SAVED_R10 = 7,
    SAVED_R9 = 8,
    SAVED_R8 = 9,
    SAVED_CX = 11,
    SAVED_DX = 12,
    SAVED_SI = 13,
    SAVED_DI = 14,
    SAVED_SYSCALL_NUMBER = 15, /* orig_ax */
};

#define EACH_SYSCALL_REGISTER(apply)                                                                 \
    apply(SAVED_DI) apply(SAVED_SI) apply(SAVED_DX) apply(SAVED_R10) apply(SAVED_R8) apply(SAVED_R9) \
        apply(SAVED_BX) apply(SAVED_CX) apply(SAVED_BP)

enum {
    /* TS_COMPAT in thread_info.status, which has followed two longs since Linux 5.11. */
    COMPAT_FLAG_OFFSET = 16,
    COMPAT_FLAG = 2,
    NEW_TASKS_RETURN = true,
    SAVED_MULTIPLEXED_CALL = SAVED_BX,

    KEY_EXECVE = SYSCALL_KEY(59, false),
    KEY_EXECVEAT = SYSCALL_KEY(322, false),
    KEY_COMPAT_EXECVE = SYSCALL_KEY(11, true),
    KEY_COMPAT_EXECVEAT = SYSCALL_KEY(358, true),
    KEY_SOCKETCALL = SYSCALL_KEY(102, true),
    KEY_IPC = SYSCALL_KEY(117, true),
};

/* After any successful exec, the kernel reports the number of execve for the new program's word size. */
static inline bool may_be_exec_return(unsigned key) {
    return key == KEY_EXECVE || key == KEY_COMPAT_EXECVE;
}

static inline bool was_exec(const uint64_t *registers) {
    (void)registers;
    return true;
}

/* The last multiplexed number stands for all unknown calls, so those of ipc stop one short of it. */
static inline unsigned demultiplexed_key(unsigned key, uint16_t call) {
    if (key == KEY_SOCKETCALL && call < MOST_MULTIPLEXED_CALLS)
        return SYSCALL_KEY(SYSCALL_FIRST_MULTIPLEXED + call, true);
    if (key == KEY_IPC && call < MOST_MULTIPLEXED_CALLS - 1)
        return SYSCALL_KEY(SYSCALL_FIRST_MULTIPLEXED + MOST_MULTIPLEXED_CALLS + call, true);
    return key;
}

#define ARCH_O_DIRECT "O_DIRECT=040000"
#define ARCH_OPEN_FLAGS \
    ARCH_O_DIRECT " O_LARGEFILE=0100000 O_TMPFILE=020200000 O_DIRECTORY=0200000 O_NOFOLLOW=0400000"
#define ARCH_PROTECTION_FLAGS ""
#define ARCH_MMAP_FLAGS "MAP_32BIT=0x40"
#define ARCH_PTRACE_REQUESTS                                                                               \
    "PTRACE_GETFPREGS=14 PTRACE_SETFPREGS PTRACE_GETFPXREGS=18 PTRACE_SETFPXREGS PTRACE_OLDSETOPTIONS=21 " \
    "PTRACE_GET_THREAD_AREA=25 PTRACE_SET_THREAD_AREA PTRACE_ARCH_PRCTL=30 PTRACE_SINGLEBLOCK=33"
