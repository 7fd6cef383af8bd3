/* Keeps ordinary tasks from preempting the calling thread for a moment.
 *
 * During a bpf() call on a map, the kernel skips the programs of kprobes and perf events on that CPU. If the
 * call is preempted, it skips them for the other tasks' whole time slices. */
#pragma once

/* Returns the policy for release_cpu. Without the right to a real-time priority, nothing changes. */
int hold_cpu(void);
void release_cpu(int policy);
