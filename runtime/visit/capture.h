/* Copies what the kernel knows of one thread, without stopping it. Failures are negative errno values. */
#pragma once

#include "compiler/abi/heap.h"
#include "compiler/abi/stacks.h"
#include "compiler/target/target.h"

enum {
    MOST_REGISTER_BYTES = 512
};

struct capture {
    word task;              /* the address of its struct task_struct, or 0 if there is no such thread */
    word registers_address; /* of the struct pt_regs with which it left user mode */
    int64_t frame_bytes;    /* the size of `frames`, or a negative errno value */
    word frames[MOST_KERNEL_FRAMES];
    word registers[MOST_REGISTER_BYTES / sizeof(word)];
    char task_bytes[];
};

struct capturer {
    int map_fd, program_fd;
    size_t task_size, registers_size; /* of the copies */
    struct capture *capture;          /* the latest */
};

/* Call capturer_close even after a failure. */
int capturer_open(struct capturer *capturer, struct target *target);
void capturer_close(struct capturer *capturer);
/* Fills capturer->capture. The thread's id is that of tapster's pid namespace. */
int capture_thread(struct capturer *capturer, int thread);
