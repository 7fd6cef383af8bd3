# shellcheck shell=bash
# Each kind of handler can add to a timeline. tool/timeline.sh checks the format.

run 0 tapster --format=perfetto -c 'getsids 2' -e "
    probe syscall.getsid, kernel.trace(\"sched_process_exit\"), kprobe.function(\"${SYS_PREFIX}getsid\"), process.function(\"main\") {
      if (!target_set_pid(pid())) next
      println(\"printed\")
      timeline_span(\"spanned\", 1)
    }"
assert_empty stderr
assert_equal '11 11' "$(grep -ao printed stdout | wc -l) $(grep -ao spanned stdout | wc -l)"
assert_match stdout getsids
