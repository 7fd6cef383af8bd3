# shellcheck shell=bash disable=SC2016
# on: 6.1 arm64
# Without fexit, return probes are defined in tracefs. A run removes its own and a killed run's, but no others.
mkdir tracing
mount -t tracefs none tracing
trap 'echo -:own >>tracing/kprobe_events; umount tracing' EXIT
echo 'r:own vfs_write' >>tracing/kprobe_events
defined() { grep -c ^r4096:tapster/ tracing/kprobe_events || true; }
script='probe kernel.function("vfs_read").return { }'

start_tracing -e "$script"
tapster -c true -e "$script"
assert_equal 1 "$(defined)"
stop_tracing
assert_equal 0 "$(defined)"

run 137 tapster -c 'kill -KILL $PPID; true' -e "$script"
assert_equal 1 "$(defined)"
# The kernel lets go of a killed run's probes in the background.
is_swept() { tapster -c true -e "$script" && (($(defined) == 0)); }
wait_for is_swept
assert_match tracing/kprobe_events :kprobes/own
