# shellcheck shell=bash disable=SC2016
# on: newest
# No hit of a uprobe is lost to a handler that was preempted with its lock: threads share a CPU, and a real-time one
# wakes often.

# shellcheck source=testsuite/lib/preemption.sh
. "$TOP/testsuite/lib/preemption.sh"
echo full >debug/sched/preempt

# The loops keep the lock for most of each hit. The first handler reads user memory, and so may sleep.
expect_all 2000 'probe process.function("step") {
      for (i = 0; i < 200; i++) calls = calls * 1
      calls = calls + ($thread == tid())
    }
    probe process.function("step").return { for (i = 0; i < 200; i++) returns = returns * 1; returns = returns + 1 }'
