# shellcheck shell=bash
# on: host
# A stack that passes MAXBACKTRACE or MAXSTRINGLEN ends in a mark and is counted, and -v explains an empty profile.

run 0 tapster -c 'stacks deep 50' -D MAXBACKTRACE=2 -e 'probe syscall.getppid {
    if (pid() != target()) next
    print_ubacktrace_brief()
    print(sprint_ubacktrace())
    println(tokenize(substr(ubacktrace(), 30, 99), " "))
    print_backtrace()
  }'
sed -E 's/\+0x.*//; s/^ 0xffff.*/kernel/' stdout >report
assert_file report <<END
getppid
mark
[truncated]
getppid
mark
[truncated]
0xffffffffffffffff
kernel
kernel
 [truncated]
END
assert_file stderr <<<'tapster: warning: 2 backtraces cut short; raise -D MAXBACKTRACE'

run 0 tapster -c 'stacks deep 50' -D MAXSTRINGLEN=80 -e 'probe syscall.getppid {
    if (pid() != target()) next
    print(sprint_ubacktrace())
  }'
assert_equal 'getppid mark descend [truncated]' "$(sed -E 's/\+0x.*//' stdout | xargs)"
assert_file stderr <<<'tapster: warning: 1 string cut short; raise -D MAXSTRINGLEN'

# A handle is not bound by MAXSTRINGLEN until it is made real text.
run 0 tapster -c 'stacks deep 200' -e 'global trace
  probe syscall.getppid { if (pid() == target()) trace = ustack_trace() }
  probe end { printf("%d %d\n%s", strlen(trace), stack_text(trace) =~ "^getppid.mark.descend", trace) }'
assert_equal '19 1' "$(head -n 1 stdout)"
assert_equal 200 "$(grep -c '^descend$' stdout)"
assert_file stderr <<<'tapster: warning: 1 string cut short; raise -D MAXSTRINGLEN'

run 0 tapster -v -c true -e 'probe syscall.getppid { if (pid() == target()) print_ubacktrace() }'
assert_match stderr '^tapster: no samples: '

# The stack of a task that sleeps starts in the scheduler too.
sleep 600 &
trap 'kill $!' EXIT
wait_for grep -q nanosleep "/proc/$!/wchan"
run 0 tapster -x $! -D MAXBACKTRACE=3 -e 'probe oneshot { print_stack(task_backtrace(pid2task(target()))) }'
assert_equal '__schedule schedule do_nanosleep [truncated]' "$(sed -E 's/^ 0x.* : //; s/\+0x.*//' stdout | xargs)"
run 0 tapster -x $! -D MAXSTRINGLEN=60 -e 'probe oneshot { print_stack(task_backtrace(pid2task(target()))) }'
sed -E 's/^ 0x.* : //; s/\+0x.*//' stdout | xargs >report
assert_match report '^__schedule schedule do_nanosleep .* entry_SYSCALL_64[a-z_]*$'
assert_empty stderr
