# shellcheck shell=bash disable=SC2016
# timeout: 240
# Return probes on a wildcard see every return, however many threads sleep in those functions.
run 0 tapster -l 'kernel.function("hrtimer_*")'
assert_between 17 100 "$(wc -l <stdout)"

cat >returns.stp <<'END'
@define is_sleep %( (pid() == target() && ppfunc() == "hrtimer_nanosleep") %)
global plain, paired, last%[4096], ordered
probe kernel.function("hrtimer_*").return { if (@is_sleep) { plain++; last[tid()] = 1 } }
probe kernel.function("hrtimer_*").return {
  if (@is_sleep) { paired += @entry(tid()) == tid(); ordered += last[tid()] }
}
probe end { printdln(" ", plain, paired, ordered) }
END
for count in 60 3000; do
    run 0 tapster "${PATIENT[@]}" returns.stp -c "sleepers $count nanosleep"
    assert_file stdout <<<"$count $count $count"
    assert_no_match stderr 'missed|lack of room'
done

# fexit does not fit seven parameters. Without kprobe_multi that leaves a kretprobe, whose misses are counted.
run 0 tapster -c 'sleepers 200 futex' -e 'global seen
  probe kernel.function("do_futex").return { seen += pid() == target() && $op == 128 && $val == 0 }
  probe end { println(seen) }'
missed=$(sed -nE 's/.*warning: ([0-9]+) returns? missed by the kernel.*/\1/p' stderr)
if [[ $PLACE == 6.1 && $ARCH == x86_64 ]]; then
    assert_between 200 1000 $(($(<stdout) + missed)) # the C library has futexes of its own
else
    assert_equal '200 ' "$(<stdout) $missed"
fi

# A trampoline on a function that trampolines call would recurse until the kernel's stack ran out.
# A kernel that cannot preempt has no such functions.
grep -q ' __rcu_read_lock$' /proc/kallsyms || exit 0
run 0 tapster -w -c 'sleepers 1 futex' -e 'global seen
  probe kernel.function("__rcu_read_*").return { seen += pid() == target() }
  probe end { println(seen > 0) }'
assert_file stdout <<<1
