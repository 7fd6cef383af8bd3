# shellcheck shell=bash
# on: host guests
# A stack whose frames a handler has met before is the one that -u finds, which looks each frame up anew.

echo 'stacks deep 300; stacks_framed deep 40; stacks signal; stacks_fixed' >commands
# Each handler unwinds the stack, and the second finds the steps that the first has left.
take='if (target_set_pid(pid())) stacks[execname(), folded_stack(ustack_trace())]++'
stacks_with() {
    run 0 tapster "$@" -c 'sh commands' -d "$(command -v stacks)" -d "$(command -v stacks_framed)" -d "$(command -v stacks_fixed)" \
        -e "global stacks probe syscall.getppid { $take } probe syscall.getppid.return { $take }"'
        probe end { foreach ([name, stack] in stacks) printf("%s %s %d\n", name, stack, stacks[name, stack]) }'
    assert_empty stderr
    sort stdout
}

stacks_with >optimised
assert_equal 4 "$(grep -cE '^stacks[a-z_]* _start;.*;mark;getppid 2$' optimised)"
assert_equal 340 "$(grep -o descend optimised | wc -l)"
stacks_with -u | assert_file optimised
