/* What the two halves of the hand-written tracer share. */
#pragma once

enum {
    NAME_SIZE = 16,
    TEXT_SIZE = 64,
    STACK_DEPTH = 20,
    RING_SIZE = 8 << 20
};

struct name {
    char text[NAME_SIZE];
};

struct tally {
    long count, sum;
};

struct waiter {
    struct name name;
    int pid, kind;
};

struct line {
    struct name name;
    int tid;
};

struct call {
    int tid, number;
    long arguments[3], result;
    char path[TEXT_SIZE];
};
