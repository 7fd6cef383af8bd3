# shellcheck shell=bash disable=SC2016,SC2154
# on: host guests
# A visit gives each thread of the target as /proc shows it, and does not wake any.

# shellcheck source=testsuite/lib/stuck.sh
. "$TOP/testsuite/lib/stuck.sh"
start_deadlock
before=$switches_seen

# The arguments are those of /proc/PID/syscall: the number, six words, the stack pointer and the address.
for thread in "/proc/$stuck"/task/*; do
    read -r number first _ _ _ _ _ _ address <"$thread/syscall"
    read -ra fields <"$thread/stat"
    echo "$stuck ${thread##*/} $(<"$thread/comm") S 0 $UID ${fields[38]} $number $first $address"
done | sort -k2n >expected
for moment in now at_begin at_end; do
    for executor in auto bpf; do
        run 0 tapster --executor=$executor -x "$stuck" -e 'probe timer.ms(1) { exit() } probe thread.'$moment' {
            printdln(" ", pid(), tid(), execname(), state, on_cpu, uid(), cpu(), syscall_nr,
                     sprintf("0x%x", ulong_arg(1)), sprintf("%p", uaddr())) }'
        assert_file stdout <expected
    done
done

run 0 tapster -x "$stuck" -e 'probe thread.now { for (frame = tokenize(backtrace(), " "); frame != ""; frame = tokenize("", " "))
    println(symname(strtol(frame, 16))) }'
while read -r _ thread _; do sed 's/^[^ ]* //; s/+.*//' "/proc/$thread/stack"; done <expected | assert_file stdout

# A thread prints the time just before it blocks. It may be preempted in between, but cannot have waited longer.
run 0 tapster -x "$stuck" -e 'probe thread.now { printdln(" ", execname(), gettimeofday_us() - waited_ns / 1000) }'
blocked_by=$(date +%s%6N)
sleep 1
mv stdout first
run 0 tapster -x "$stuck" -e 'probe thread.now { printdln(" ", execname(), gettimeofday_us() - waited_ns / 1000) }'
slack=500000
while read -r name _ announced; do
    since=$(awk -v name="$name" '$1 == name { print $2 }' first)
    assert_between $((announced - slack)) "$blocked_by" "$since"
    assert_between $((since - slack)) $((since + slack)) "$(awk -v name="$name" '$1 == name { print $2 }' stdout)"
done <threads

# The probes of one thread run in the script's order, between begin and end, with the call's variables.
run 0 tapster -x "$stuck" -e 'global seen
    probe end { println("end ", @count(seen)) }
    probe thread.now.syscall.read { printdln(" ", pn(), name, fd, $count, state) }
    probe thread.now { seen <<< 1; if (name == "read") printdln(" ", cmdline_str(), usymname(ustack(1)), probe_type()) }
    probe begin { println("begin") }'
assert_file stdout <<END
begin
thread.now.syscall.read read 0 1 S
deadlock reader thread
end 5
END

run 0 tapster -x "$stuck" -e 'probe thread.at_begin { println(tid()); exit() } probe thread.at_end.syscall.read { println(tid()) }'
printf '%s\n' "$stuck" "$reader" | assert_file stdout
run 0 tapster -x "$stuck" -e 'probe futex.waiting.at_begin, futex.waiting.at_end { printdln(" ", tid(), owner, operation, is_private) }
    probe timer.ms(1) { exit() }'
sort -n stdout | uniq -c | awk '{ $1 = $1 } 1' >waiters
assert_file waiters <<END
2 $stuck $left FUTEX_WAIT_BITSET 0
2 $left $right FUTEX_WAIT 1
2 $right $left FUTEX_WAIT 1
END
run 1 tapster -x "$stuck" -e 'probe thread.now { println(user_string(8)) }'
assert_match stderr 'user string copy fault at 0x8'

is_stuck "$stuck" 5
assert_equal "$before" "$switches_seen"

ruby --disable-gems -e 'def nap; puts; STDOUT.flush; sleep; end; nap' >napping &
ruby=$!
trap 'kill -KILL $stuck $ruby' EXIT
wait_for test -s napping
wait_for is_stuck "$ruby" 1
run 0 tapster -x "$ruby" -e 'probe thread.now { print(ruby_backtrace()) }'
printf '%s\n' "-e:1:in \`sleep'" "-e:1:in \`nap'" "-e:1:in \`<main>'" | assert_file stdout

# In a pid namespace, the ids are its own. A return probe has replaced one address on the stack.
run 0 unshare --pid --fork --mount-proc tapster -c 'deadlock' -e 'global locking
    probe process.function("lock_both").return { println("returned") }
    probe syscall.write { if (target_set_pid(pid())) locking++ }
    probe timer.ms(50) {
      for (thread = target() + 1; locking == 5 && thread < target() + 99; thread++)
        asleep += pid2task(thread) && task_pid(pid2task(thread)) == target() && task_state(pid2task(thread))
      if (asleep == 4) exit()
    }
    probe thread.at_end { if (execname() == "left") printf("%d %s", pid() == target(), ustack_trace()) }' <&3
assert_match stdout '^1 '
assert_equal 200 "$(grep -c '^descend$' stdout)"
