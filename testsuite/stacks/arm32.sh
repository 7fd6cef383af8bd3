# shellcheck shell=bash
# on: guests arm64
# The stack of a 32-bit Arm program has one frame, and the loss report says why.

run 0 tapster -c 'env calls32' -e 'probe syscall.getppid { if (execname() == "calls32") println(folded_stack(ustack_trace())) }'
assert_match stdout '^\[truncated\];[^;]+$'
assert_match stderr 'cut short after one frame in a 32-bit Arm program'
