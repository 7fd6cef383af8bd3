# shellcheck shell=bash disable=SC2016
# timeout: 300
# The causes of loss that take some provoking, each with the same count in text and in JSON.

lose() { run 0 tapster --format=json "$@"; }
lost() { sed -nE "\$s/.*\"$1\": ?([0-9]+).*/\1/p" stdout; }

# assert_lost CAUSE LEAST MOST TEXT
assert_lost() {
    assert_between "$2" "$3" "$(lost "$1")"
    assert_match stderr "^tapster: warning: $(lost "$1") $4"
}

lose -DKRETACTIVE=10 -DMAXSTRINGLEN=16 -DMAXBACKTRACE=2 --suppress-handler-errors -c cold_paths -e 'global n
    probe process.function("descend").return { n += @entry(int_arg(1)) > 0 }
    probe syscall.openat { if (pid() == target() && $flags == 1) println(user_string_nofault(1)) }
    probe syscall.openat.return { if (pid() == target() && $flags == 1) println(user_string($filename)) }
    probe kernel.function("do_sys_openat2") { if (pid() == target() && $how->flags & 1) { print_backtrace(); error("no") } }'
assert_lost entry_values 54 54 'returns skipped for lack of room'
assert_lost kernel_returns 36 36 'returns missed by the kernel'
assert_lost user_memory 3 3 'values replaced because user memory was unreadable'
assert_lost cut_strings 1 1000 'strings? cut short'
assert_lost cut_backtraces 3 3 'backtraces cut short'
assert_lost suppressed_errors 3 3 'handler errors suppressed'

# A kprobe never fires within a handler, and Linux 6.1 has no fentry on arm64.
has_fentry() { [[ $ARCH != arm64 || $PLACE != 6.1 ]]; }
if has_fentry; then
    # Each of these handlers probes the helper that the one before it calls, so they nest 20 deep.
    helper='kernel.function("copy_from_user_nofault")'
    chain=$(for depth in $(seq 19); do echo "probe $helper { if (pointer_arg(2) == $depth) { n++; user_int($((depth + 1))) } }"; done)
    lose -w -c 'storm 1 1' -e "global n probe syscall.getpgid { if (pid() == target()) { n++; user_int(1) } } $chain
        probe end { printf(\"deepest %d\", n) }"
    assert_match stdout 'deepest 17'
    assert_lost no_slot 1 1000 'hits? skipped because too many handlers'
    assert_lost kernel_nested 1 1000 'hits skipped by the kernel'

    # The inner handler cannot be put off, since what it reads depends on a global.
    lose -c 'storm 1 3' -e "global task probe syscall.getpgid { if (pid() == target()) { task = task_current(); user_int(1) } }
        probe $helper { if (pointer_arg(2) == 1) task = kernel_long(task) }"
    assert_lost lock_nested 3 3 'hits skipped on interrupting a handler'
fi

# Either thread alone would hold the lock for seconds, so the two meet even if one starts late.
lose -DMAXTRYLOCK=1 -DMAXACTION=100000 -DMAXSKIPPED=1000 -DSTP_NO_OVERLOAD -c 'storm 2 400' -e 'global n, calls
    probe syscall.getpgid { if (pid() == target()) { for (i = 0; i < 20000; i++) n = n * 3 + i; calls++ } }
    probe end { printf("calls %d\n", calls) }'
assert_lost lock_timeout 1 800 'hits? skipped because another CPU'
assert_match stdout "calls $((800 - $(lost lock_timeout)))\\\\n"

lose --executor=bpf -s 1 -DMAXACTION=1000000 -e 'probe oneshot { for (i = 0; i < 4000; i++) print(sprintf("%400d", i)) }'
assert_lost buffer_full 1 4000 'output records? lost because the buffer was full'
assert_lost incomplete_output 1 1 'hit printed only in part'

run 1 tapster --format=json -c 'storm 1 8' -e 'global seen[4] probe syscall.getpgid { seen[$pid]++ }'
assert_match stdout "\"type\": ?\"error\".*size limit \(4\); 'seen' is full"

# The kernels for arm64 inline their spin locks.
if [[ $ARCH == x86_64 ]]; then
    # A handler in the code of the ring's lock must not print while another handler holds it.
    lose -c 'storm 1 5' -e 'probe syscall.getpgid { if (pid() == target()) println("call") }
        probe kernel.function("_raw_spin_unlock_irqrestore") { if (execname() == "storm") println("unlock") }'
    assert_equal 5 "$(grep -c '"call' stdout)"
    assert_match stdout '"unlock'
    if [[ $PLACE != newest ]]; then # there the ring has another kind of lock
        assert_lost kernel_nested 5 100000000 'hits skipped by the kernel'
        assert_equal 1 "$(wc -l <stderr)"
    fi
fi

if has_fentry; then
    lose -c 'storm 1 2' -e 'probe kernel.function("security_task_getpgid"), kernel.function("perf_callchain_kernel") {
        if (pid() == target()) println(backtrace()) }'
    assert_lost broken_backtraces 2 2 'backtraces cut short'
    assert_equal 2 "$(grep -c '"0xffffffffffffffff ' stdout)"
fi

rate=/proc/sys/kernel/perf_event_max_sample_rate depth=/proc/sys/kernel/perf_event_max_stack jit=/proc/sys/net/core/bpf_jit_enable
# The depth cannot change until the last program that takes stacks has been freed.
set_depth() { echo "$1" 2>/dev/null >$depth; }
old_rate=$(<$rate) old_depth=$(<$depth)
trap 'echo $old_rate >$rate; echo 1 >$jit; wait_for set_depth $old_depth' EXIT
echo 250 >$rate
lose -T 0.3 -e 'probe timer.profile.freq.hz(1000) { }'
assert_lost sampling_pauses 1 100000 'pauses? in sampling'
echo "$old_rate" >$rate

[[ $PLACE == newest ]] && frames=3 || frames=6 # before, the frames of the probe itself count too
wait_for set_depth "$frames"
lose -c 'storm 1 1' -e 'probe kernel.function("security_task_getpgid") { if (pid() == target()) print_backtrace() }'
assert_lost deep_backtraces 1 1 'backtrace cut short at the greatest depth'

echo 0 >$jit
run 1 tapster -e 'probe syscall.getpgid { for (i = 0; i < $pid; i++) println(i) }'
assert_match stderr 'error: .* sysctl net.core.bpf_jit_enable=1'
echo 1 >$jit
