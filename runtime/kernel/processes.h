/* The processes that are running, as /proc shows them. */
#pragma once

#include "compiler/base/options.h"

struct process_entry {
    int pid, parent;
    uint64_t start_ticks;
    char name[16];
    bool is_uninterruptible;
    bool has_exited; /* but its parent has not waited for it yet */
};

typedef VECTOR(struct process_entry) process_table;

/* Both return false, or 0, if there is no such thread. */
bool read_process_entry(int pid, struct process_entry *entry);
int process_of_thread(int thread);
bool has_uninterruptible_thread(struct arena *arena, int pid);
/* All three lists are sorted by id. */
pid_list list_processes(struct arena *arena);
pid_list list_threads(struct arena *arena, int pid);
process_table read_process_table(struct arena *arena);
/* Returns the roots and their descendants. Descendants that are tapster or its ancestors are left out: they
 * pass on tapster's output, and tracing that would never end. */
pid_list find_descendants(struct arena *arena, const pid_list *roots);
/* Returns the oldest process, which for a server is its master, or 0 if the list is empty. */
int oldest_process(const pid_list *pids);
