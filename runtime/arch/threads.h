/* How a thread of a glibc program finds its thread-local variables. This header is also compiled for BPF.
 *
 * Each architecture's threads.h defines:
 *
 *   THREAD_POINTER_MAY_BE_STALE   whether the kernel's copy of the thread pointer can be that of the program
 *                                 before the last execve
 *   is_thread_pointer()           if so, whether an address looks like the true one
 *   thread_variables()            where a file's thread-local variables start. For a library, `relocation` is
 *                                 the address of a RELOCATION_THREAD_LOCAL, which refers to the variable at
 *                                 `offset`. For a program it is 0. */
#pragma once

#include "compiler/abi/unwind.h"

enum {
    /* The record that pthread_self() points to is smaller than this, and starts or ends at the thread
     * pointer. */
    THREAD_RECORD_BYTES = 4096,
    THREAD_POINTER_ALIGNMENT = 16,
    DTV_ENTRY_BYTES = 16, /* the DTV is glibc's vector with the address of each file's variables */
};

#ifdef ARCH_X86_64
#include "runtime/arch/x86_64/threads.h"
#else
#include "runtime/arch/arm64/threads.h"
#endif
