/* How system calls are numbered within tapster, on any architecture. */
#pragma once

/* 64-bit and 32-bit programs number their system calls differently. A key tells the calls of both apart. */
#define SYSCALL_KEY(number, is_compat) (2 * (number) + (is_compat))

enum {
    /* A multiplexer is a system call, such as socketcall, whose argument selects one of several calls. Those
     * calls get numbers of our own, above all real ones. */
    SYSCALL_FIRST_MULTIPLEXED = 960,
    MOST_MULTIPLEXED_CALLS = 32, /* of one multiplexer */
};
