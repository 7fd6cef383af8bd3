# shellcheck shell=bash
# on: host guests x86_64
# A 32-bit program has whole stacks: through its own vDSO and libc, signal handlers and frames that realign the stack.

stack_of() {
    run 0 tapster -c "stacks_i386 $*" -e 'probe syscall.getppid { if (pid() == target()) println(folded_stack(ustack_trace())) }'
    assert_empty stderr
}
# Debian's 32-bit libc has only the symbols that it exports.
libc='(\[libc.so.6\];|qsort(_r)?;|raise;|gsignal;)+'
start="^_start;__libc_start_main;${libc}main"
mark='mark;getppid;__kernel_vsyscall$'

# Kernels differ in how their vDSO describes a signal's frame.
stack_of signal
assert_match stdout "$start;${libc}__kernel_vsyscall;[^;]*;on_signal;realigned;sort_with;${libc}marking;$mark"
[[ $PLACE == host ]] || exit 0

stack_of deep 3
assert_match stdout "$start;descend;descend;descend;$mark"
stack_of
assert_match stdout "$start;give_up;finish;$mark"

mkfifo fifo
stacks_i386 wait fifo &
trap 'kill $!' EXIT
shows_blocked() {
    run 0 tapster --example waiting -x $!
    tr '\n' ';' <stdout | grep -Eq '__kernel_vsyscall;.*fopen;main;[^;]*;__libc_start_main;_start;$'
}
wait_for shows_blocked
