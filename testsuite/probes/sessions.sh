# shellcheck shell=bash disable=SC2016,SC2154 # start_tracing sets $tracer
# on: newest x86_64
# One link serves both ends of a function's calls, and a call that the kernel skips counts as two hits.

counts='global calls, returns probe end { printdln(" ", calls, returns) }'
pair() {
    echo "probe kernel.function(\"$1\") { if (pid() == target()) calls++ }
        probe kernel.function(\"$1\").return { if (pid() == target()) returns++ }"
}
kprobe_links() { grep -ls '^link_type:.*k\(ret\)\?probe' "/proc/$tracer/fdinfo"/* | wc -l; }

start_tracing -x 1 -e "$counts $(pair "${SYS_PREFIX}getpgid")"
assert_equal 1 "$(kprobe_links)"
stop_tracing 'never fired'

# A third handler needs a certain place in the order.
start_tracing -x 1 -e "$counts $(pair "${SYS_PREFIX}getpgid")"' probe kernel.function("'"$SYS_PREFIX"'getpgid") { calls += 0 }'
assert_equal 3 "$(kprobe_links)"
stop_tracing 'never fired'

run 0 tapster -c 'storm 2 1000' -e 'global calls, same
    probe kernel.function("security_task_getpgid").return { if (pid() == target()) { calls++; same += @entry($p->pid) == $p->pid } }
    probe end { printdln(" ", calls, same) }'
assert_file stdout <<<'2000 2000'
assert_empty stderr

# A session fails as a whole if the kernel refuses one function, and the others must still be probed.
run 0 tapster -c 'storm 1 5' -e "$counts"'
    probe kprobe.function("security_task_getpgid"), kprobe.function("strnlen") ? { if (pid() == target()) calls++ }
    probe kprobe.function("security_task_getpgid").return, kprobe.function("strnlen").return ? { if (pid() == target()) returns++ }'
assert_file stdout <<<'5 5'
assert_match stderr 'warning: 2 sites could not be probed'

# uid() calls the helper within another kprobe's handler.
nested_pair=$(pair bpf_get_current_uid_gid)
run 0 tapster -c 'storm 1 7' -e "$counts ${nested_pair//kernel.function/kprobe.function}"'
    probe kprobe.function("'"$SYS_PREFIX"'getpgid") { if (pid() == target()) println(uid()) }'
assert_equal '0 0' "$(tail -n 1 stdout)"
assert_match stderr '^tapster: warning: 14 hits skipped by the kernel'
