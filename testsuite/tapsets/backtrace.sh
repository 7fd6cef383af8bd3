# shellcheck shell=bash disable=SC2016
# Kernel stacks start at the probed function, and their addresses have the names that /proc/kallsyms gives.

for point in 'kernel.function("vfs_write")' 'kprobe.function("vfs_write")'; do
    run 0 tapster -c self_portrait -e 'global saved
      probe '"$point"' {
        if (pid() != target() || execname() != "sitter") next
        printdln(" ", symname(stack(0)), symname(stack(1)), caller() == sprintf("ksys_write %p", stack(1)),
                 callers(1) == sprintf("%p %p", stack(0), stack(1)), task_backtrace(task_current()) == backtrace())
        print_backtrace()
        print(sprint_backtrace())
        saved = backtrace()
      }
      probe end { println("later"); print_stack(saved) }'
    assert_equal 'vfs_write ksys_write 1 1 1' "$(head -n 1 stdout)"
    assert_match stdout '^ 0xffff[0-9a-f]{12} : ksys_write\+0x[0-9a-f]+/0x[0-9a-f]+ \[kernel\]$'
    assert_match stdout '^(do_syscall_64|el0_svc)\+0x[0-9a-f]+ \[kernel\]$'
    assert_no_match stdout bpf_
    assert_equal "$(sed '/^later/,$d' stdout | grep '^ 0x')" "$(sed '1,/^later/d' stdout)"
done

modprobe dummy
address_of() { awk -v name="$1" '$3 == name { print "0x" $1; exit }' /proc/kallsyms; }
for executor in '' --executor=bpf; do
    run 0 tapster $executor -e 'probe oneshot {
        printdln("|", symname($1 + 1), modname($1), symname($2), modname($2), symname(8), symdata(8))
        println(symdata($2 + 2) =~ "^dummy_xmit[+]0x2/0x[0-9a-f]+ [[]dummy]$")
        try { println(modname(8)) } catch (message) { println(message) }
      }' "$(address_of vfs_read)" "$(address_of dummy_xmit)"
    assert_file stdout <<'END'
vfs_read|kernel|dummy_xmit|dummy|0x8|0x8
1
Cannot determine kernel module name
END
done
rmmod dummy

# A sleeping task's stack is the one in /proc, which leaves out the scheduler's own functions.
sleep 600 &
trap 'kill $!' EXIT
wait_for grep -q nanosleep "/proc/$!/stack"
script='probe oneshot { print_stack(task_backtrace(pid2task(target()))) }'
run 0 tapster -x $! -e "$script"
assert_match stdout ' : __schedule\+'
assert_equal "$(cut -d ' ' -f 2 "/proc/$!/stack" | tail -n 4)" "$(cut -d ' ' -f 4 stdout | tail -n 4)"
[[ $ARCH == arm64 ]] || exit 0

# The stack is the same when a kretprobe has replaced one of its return addresses.
run 0 tapster -c 'sleep 600' -e 'probe kprobe.function("hrtimer_nanosleep").return { println("woken") }
  probe kprobe.function("hrtimer_nanosleep") { if (pid() == target()) sleeps = 1 }
  probe timer.ms(50) {
    if (!sleeps || !task_state(pid2task(target()))) next
    if ((trace = task_backtrace(pid2task(target()))) == "") next
    print_stack(trace)
    exit()
  }
  global sleeps'
assert_equal "$(cut -d ' ' -f 2 "/proc/$!/stack" | tail -n 7)" "$(grep : stdout | cut -d ' ' -f 4 | tail -n 7)"
