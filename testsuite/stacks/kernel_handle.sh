# shellcheck shell=bash
# on: host guests
# The handle of a kernel stack prints as names, even in a script that takes no user stack.

run 0 tapster -c 'storm 1 1' -e '
    global stack
    probe syscall.getpgid { if (pid() == target()) stack = kstack_trace() }
    probe end { print(stack) }'
assert_empty stderr
assert_match stdout '^[a-z].*_\[k\]$'
