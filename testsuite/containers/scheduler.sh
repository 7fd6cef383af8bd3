# shellcheck shell=bash disable=SC2016
# timeout: 400
# --cgroup with tasks: a subtree, wakeups and context switches that fire in other tasks, visits, timers, and
# interrupts.
# shellcheck source=testsuite/lib/containers.sh
. "$TOP/testsuite/lib/containers.sh"

mkdir -p $cgroups/{ours/below,ours2}
echo 'in_cgroup ours2 storm 1 50; in_cgroup ours storm 1 300; in_cgroup ours/below storm 1 7; storm 1 1000' >calls
run 0 tapster --cgroup /ours -c 'sh calls' -e '
    global counts
    probe begin { println("begin") }
    probe syscall.getpgid, syscall.getpgid.return, kernel.function("'"$SYS_PREFIX"'getpgid"),
          kernel.function("'"$SYS_PREFIX"'getpgid").return, kprobe.function("'"$SYS_PREFIX"'getpgid") { counts[pn(), cgroup_path()]++ }
    probe end { foreach ([point, path+] in counts) printdln(" ", path, counts[point, path]) }'
assert_empty stderr
uniq -c stdout | xargs >counts
assert_file counts <<<'1 begin 5 /ours 300 5 /ours/below 7'

# Two pairs of rivals share one CPU, so each is switched to from tasks of the other.
echo 'in_cgroup ours2 rivals >/dev/null & in_cgroup ours rivals >theirs; wait' >race
run 0 tapster --cgroup $cgroups/ours --example run-queue-latency -c 'taskset 1 chrt -f 1 sh race'
read -r _ child switches _ <theirs
assert_equal "$child" "$(awk '$2 == "rival" { print $1 }' stdout)"
assert_between "$switches" $((switches + 1)) "$(awk '$2 == "rival" { print $3 }' stdout)"
assert_no_match stdout 'tapster|kworker|ksoftirqd|rcu'

# The records of these events give the same tasks as their raw tracepoints.
run 0 tapster --cgroup ours -c 'taskset 1 chrt -f 1 sh race' -e '
    global raw, records
    probe kernel.trace("sched_switch") { raw["arrived", $next->pid]++ }
    probe kernel.trace("sched_wakeup") { raw["woken", $p->pid]++ }
    probe kernel.event("sched:sched_switch") { records["arrived", $next_pid]++ }
    probe kernel.event("sched:sched_wakeup") { records["woken", $pid]++ }
    probe end { foreach ([event, task] in raw) printdln(" ", event, task, raw[event, task] - records[event, task])
                foreach ([event, task] in records) if (!([event, task] in raw)) println("outsider") }'
assert_empty stderr
read -r _ child _ <theirs
assert_match stdout "^arrived $child 0\$"
assert_match stdout "^woken $child 0\$"
assert_no_match stdout '[^0]$|[^ ]0$'

# A timer's interrupt wakes each sleeper, on an idle CPU or on top of an outsider. After a stall, a sleep may be over
# before it begins.
echo 'in_cgroup ours2 stacks nap 4 & in_cgroup ours stacks nap 3; wait' >naps
run 0 tapster --cgroup ours --example offcpu -G switches=1 -o profile -c 'sh naps'
assert_between 1 3 "$(awk '/;main;nap;usleep;.*do_nanosleep/ { sum += $NF } END { print sum }' profile)"
assert_no_match profile '^(tapster|kworker|ksoftirqd|rcu|sh;.*wait4)'

# A visit finds the cgroup's threads. A timer runs although they all sleep, unless it samples the current task.
start_in_cgroup ours/below sleep 1000
sleeper=$!
wait_for grep -q nanosleep /proc/$sleeper/stack
run 0 tapster --cgroup ours -e '
    global ticks
    probe thread.at_begin { printdln(" ", pid(), cgroup_id(), target_cgroup(), target_set_pid(pid()), target_set_pid(1)) }
    probe timer.ms(10), timer.profile { println(execname()) }
    probe timer.ms(50) { if (++ticks == 4) exit() }'
assert_file stdout <<<"$sleeper $(stat -c %i $cgroups/ours/below) $(stat -c %i $cgroups/ours) 1 0"

# Work that an interrupt does on top of one of our tasks is not ours. It is left out, and counted.
run 0 tapster --cgroup ours -c 'in_cgroup ours stacks sort 300' -e '
    global counts
    probe kernel.function("hrtimer_interrupt"), kprobe.function("hrtimer_interrupt"), softirq.entry { counts["interrupts"]++ }
    probe scheduler.tick { counts["ticks"] = 1 }'
assert_file stdout <<<'counts["ticks"]=1'
assert_match stderr '[0-9]+ hits left out because the kernel does not say which cgroup they served'

# An empty answer says why.
quiet='probe syscall.getpgid { print(1) }'
run 0 tapster --cgroup ours -c 'storm 1 5' -e "$quiet"
assert_match stderr 'never fired: the cgroup ours was idle or blocked for the whole run$'
echo 1 >$cgroups/ours/cgroup.freeze
wait_for grep -qx 'frozen 1' $cgroups/ours/cgroup.events
run 0 tapster --cgroup ours -c true -e "$quiet"
assert_match stderr 'never fired: the cgroup ours is frozen$'
run 0 tapster --cgroup ours2 -c 'storm 1 5' -e "$quiet"
assert_match stderr 'never fired: the cgroup ours2 has no processes$'
run 0 tapster --cgroup ours2 -c "rmdir $cgroups/ours2" -e "$quiet"
assert_match stderr 'never fired: the cgroup ours2 was removed during the run$'
