# shellcheck shell=bash disable=SC2154
# Without -c or -x, the very first stack has the frames of a Python that ran before tapster, although no file of its
# process has been read. A stack that may lack such frames is marked and counted.

cat >once.py <<'END'
import posix
def inner(_): return posix.getppid()
def outer(): return sorted([1], key=inner)
posix.write(1, b"ready\n")
posix.read(0, 1)
outer()
END
mkfifo input
script='probe syscall.getppid { if (execname() =~ "^(python|renamed)") print_ubacktrace_brief() }'

start() {
    : >progress
    "$1" -IS "$PWD/once.py" <input >progress &
    program=$!
    exec 3>input
    wait_for grep -q ready progress
}
finish() {
    exec 3>&-
    wait $program
}
check_frames() {
    sed -n "s,$PWD/,,; /^_PyEval_EvalFrameDefault+/s/+.*//p; /:[0-9]*)\$/p; /^_start+/s/+.*//p" stdout >frames
    assert_file frames <<'END'
_PyEval_EvalFrameDefault
inner (once.py:2)
_PyEval_EvalFrameDefault
outer (once.py:3)
<module> (once.py:6)
_start
END
}

start /usr/bin/python3
start_tracing -e "$script"
finish
stop_tracing
check_frames

# One that starts later is opened as soon as it is mapped.
cp /usr/bin/python3 python3
start_tracing -e "$script"
start ./python3
has_opened() { [[ $(readlink "/proc/$tracer"/fd/*) == *"$PWD/python3"* ]]; }
wait_for has_opened
wait_for grep -q ') S ' "/proc/$tracer/stat"
finish
stop_tracing
check_frames

cp /usr/bin/python3 renamed
start ./renamed
start_tracing -e "$script"
finish
stop_tracing '1 backtrace cut short in a file that was not read yet'
assert_equal '[truncated]' "$(tail -n 1 stdout)"
