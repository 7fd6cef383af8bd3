/* One thread that is being visited, and the interpreter in which it is the current task. */
#pragma once

#include "runtime/interp/interp.h"
#include "runtime/symbols/visited.h"
#include "runtime/visit/capture.h"

/* The members of struct task_struct that thread.c reads. */
#define TASK_MEMBERS(MEMBER) \
    MEMBER(pid)              \
    MEMBER(tgid) MEMBER(comm) MEMBER(on_cpu) MEMBER(nvcsw) MEMBER(nivcsw) MEMBER(exit_state) MEMBER(mm)

/* What a visit needs from the run around it. */
struct visit_services {
    const struct interpreter *interpreter;
    struct symbols *symbols; /* NULL if the script takes no stacks */
    void (*drain_ring)(void *data);
    void *data;
};

enum {
    STACK_COPY_BYTES = 64 * 1024,
};

struct visited_thread {
    struct interpreter interpreter;
    int syscall_key; /* of the call that it is within, or NO_SYSCALL */

    const char *memory_obstacle; /* why a handler could not read a thread's memory, or NULL */
    int obstructed_process;

    /* The rest is for thread.c alone. */
    struct visit_services services;
    struct capturer capturer;
    struct visited_task task;
    struct {
#define OFFSET_FIELD(name) uint64_t name;
        TASK_MEMBERS(OFFSET_FIELD)
#undef OFFSET_FIELD
        uint64_t cpu, cred, uid, gid;
        uint64_t memory_lock; /* in struct mm_struct; 0 if this kernel has another kind */
    } offsets;
    int process_id, thread_id;
    bool is_on_cpu; /* then its registers and stacks are not known */
    word context[3];
    char *text_window;    /* a buffer that is followed by inaccessible pages */
    word stuck_mm;        /* the last mm_struct whose lock did not come free */
    bool is_memory_stuck; /* this thread's mmap_lock did not come free */
    bool read_live_stack;
    word stack_start, stack_size;
    char stack[STACK_COPY_BYTES];
};

/* `thread` must not move. Returns 0 or a negative errno value; call thread_close in both cases. */
int thread_open(struct visited_thread *thread, const struct visit_services *services);
void thread_close(struct visited_thread *thread);
/* Makes that thread the interpreter's current task. Returns 0, -ESRCH if it has gone, or another error. */
int thread_enter(struct visited_thread *thread, int process_id, int thread_id);
