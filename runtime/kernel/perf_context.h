/* Works around a fault in the kernel's scheduling of perf events, seen in Linux 6.12 and 7.3. */
#pragma once

/* If a CPU's first perf event belongs to a cgroup that is not running there, the kernel leaves the CPU's
 * context inactive. An event that anyone then opens disabled and enables later never runs. This activates the
 * context, for as long as it has any event. */
void activate_perf_context(int cpu);
