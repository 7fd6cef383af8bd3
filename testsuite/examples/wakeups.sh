# shellcheck shell=bash disable=SC2154
# wakeups.stp names who ends a wait, in which Python function, and gives an interrupt's wakeup to no process.

mkfifo pipe
exec 3<>pipe
/usr/bin/python3 -ISc 'import os, time
for _ in range(3): os.read(3, 1)
time.sleep(2)' &
reader=$!
is_reading() { grep -q pipe_read /proc/$reader/wchan; }
wait_for is_reading

started=$EPOCHREALTIME
start_tracing --example wakeups -G format=text -x $reader -d /usr/bin/python3
sleep 0.3
for _ in 1 2 3; do
    wait_for is_reading
    /usr/bin/python3 -ISc 'import os
def send_byte(): os.write(3, b"x")
send_byte()'
done
wait $reader
kill "$tracer" 2>/dev/null || true
wait "$tracer"
ended=$EPOCHREALTIME

# sum REGEX: the microseconds and the number of wakeups of the stacks that match.
sum() { awk -v RS= -v pattern="$1" '$0 ~ pattern { us += $1; hits += $4 } END { print us + 0, hits + 0 }' stdout; }
read -r blocked wakeups < <(sum 'pipe_write.*send_byte.*woken by python3\n +python3$')
assert_equal 3 "$wakeups"
assert_between 300000 $((${ended/./} - ${started/./})) "$blocked"
assert_equal 1 "$(sum 'hrtimer_wakeup.*woken by an interrupt\n +python3$' | cut -d ' ' -f 2)"
assert_equal '0 0' "$(sum 'hrtimer_wakeup.*woken by [^a]')"
