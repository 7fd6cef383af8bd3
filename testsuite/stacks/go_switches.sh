# shellcheck shell=bash
# on: host guests
# A Go stack goes on from the scheduler's stack into the goroutine that has switched to it, and from a signal
# handler into the code that was interrupted. No frame is left out on the way.

run 0 tapster -c 'go-tree switches' -e 'global stacks
    probe process.function("runtime.newproc1"), process.function("runtime.sighandler") { stacks[ustack_trace()]++ }
    probe end { foreach (stack in stacks) println(folded_stack(stack)) }'
sed -i 's/\.abi0//g' stdout
start='^runtime.goexit;runtime.main;main.main;main.switchStacks'
assert_match stdout "$start;runtime.newproc;runtime.systemstack;runtime.newproc.func1;runtime.newproc1\$"
assert_match stdout "$start;syscall.Tgkill.*;runtime.sigtramp;.*runtime.sighandler\$"
