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

# The threads of a Go program keep their @entry values under one lock.
taskset -c 0 preempted 1 1000000000 200 &
waker=$!
run 0 tapster "${PATIENT[@]}" -c 'env GOMAXPROCS=4 taskset -c 0 go-calls' -e 'global returns
    probe process("go-calls").function("main.descend").return { returns += $depth >= 0 }
    probe end { println("returns ", returns) }'
kill $waker
assert_match stdout '^returns 603$'
assert_empty stderr
