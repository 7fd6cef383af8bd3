/* What runtime/lib/orc.c needs in order to walk the kernel's stack by the kernel's own ORC tables. */
#pragma once

#include "compiler/abi/heap.h"

enum {
    REMEMBERED_ORC_RULES = 1 << 13,
    ORC_TRAMPOLINES = 2,
    ORC_BLOCK_BYTES = 256, /* LOOKUP_BLOCK_SIZE */
};

/* At control.orc_tables. The compiler fills in the addresses, and handlers the rest. */
struct orc_tables {
    word addresses, rules; /* the kernel's two parallel arrays */
    word blocks; /* its index of them: for each block of code, the number of the rule at its start */
    word text_start, text_size;        /* the code that they describe */
    word any_function;                 /* the address of a function's first instruction */
    word trampolines[ORC_TRAMPOLINES]; /* which return probes put in the place of return addresses */

    word plain_flags; /* the flags of the rule at `any_function` */
    word remembered;  /* ref of REMEMBERED_ORC_RULES words */
};

/* What the handler of a tracepoint has learned about where its walks start. */
struct orc_start {
    word distance; /* from the context down to the first return address, or 0 */
    word tries;
};

/* In struct stack_work. */
struct orc_walk {
    word ip, sp;
    word fp, fp_address;     /* the frame pointer is `fp`, unless a frame has saved it at `fp_address` */
    word lowering;           /* 1 if `ip` is a return address, and 0 if it was interrupted */
    word end;                /* the task's saved registers, which lie just above its outermost frame */
    word frames, room;       /* the ref of the result, and how many frames fit there */
    word next, frames_end;   /* refs within the result */
    word count;              /* of the frames, once the walk has reached the end */
    word low, high, address; /* of a search in the tables */
    word context, start, captured;
};
