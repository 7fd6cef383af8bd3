# shellcheck shell=bash disable=SC2046,SC2154
# on: host guests
# timeout: 300
# The off-CPU profile, a profile of wakeups and the example `waiting` name the lines at which the threads of a Python
# server and of a Ruby program wait.
# shellcheck source=testsuite/lib/interpreters.sh
. "$TOP/testsuite/lib/interpreters.sh"

cat >server.py <<'END'
import _socket, _thread, posix
def update():
    lock.acquire()
    done.release()
def handle(connection):
    while connection.recv(1):
        lock.release()
def serve():
    for _ in range(3):
        _thread.start_new_thread(update, ())
        posix.write(1, b"waiting\n")
        posix.read(0, 1)
        client.send(b"x")
        done.acquire()
lock, done = _thread.allocate_lock(), _thread.allocate_lock()
lock.acquire(), done.acquire()
client, connection = _socket.socketpair()
_thread.start_new_thread(handle, (connection,))
serve()
END

# is_waiting PID THREADS: whether that many threads sleep in a call without a timeout. A wait for the GIL has one.
is_waiting() {
    (($(cat "/proc/$1"/task/*/stat | grep -c ') S ') == $2)) &&
        (($(cat "/proc/$1"/task/*/syscall | awk '$5 == "0x0" || $2 ~ /^0x.$/' | wc -l) == $2))
}
has_waited() { (($(wc -l <progress) == $1)) && is_waiting "$server" 3; }

mkfifo input
pythons >commands
while read -r python; do
    echo "with $python"
    : >progress
    $python "$PWD/server.py" <input >progress &
    server=$!
    exec 3>input
    wait_for has_waited 1

    run 0 tapster --example waiting -x $server </dev/null
    assert_empty stderr
    sed -n "s,($PWD/,(,p" stdout | sort >frames
    assert_file frames <<'END'
<module> (server.py:19)
handle (server.py:6)
serve (server.py:12)
update (server.py:3)
END

    # The first waits began before the run, and are found by visiting. A handler sees the later ones, and the process
    # has ended before the report.
    start_tracing -x $server "$TOP/examples/profiling/offcpu.stp" -G switches=1 -E '
      probe kernel.trace("sched_waking") { if (pid() == target()) profile_add(ustack_trace() . "waker", 1) }'
    for round in 2 3; do
        printf x >&3
        wait_for has_waited $round
    done
    exec 3>&-
    wait $server
    # An interrupt may wake a task from anywhere, even from code without unwind rules, so stderr is not checked.
    kill -TERM "$tracer"
    wait "$tracer"
    weight() { awk -v pattern="$1" '$0 ~ pattern { sum += $NF } END { print sum + 0 }' stdout; }
    assert_between 3 999 "$(weight ';update .[^;]*server.py:3.;.*futex[^;]*_.k.')"
    assert_between 3 999 "$(weight ';handle .[^;]*server.py:6.;.*unix_stream[^;]*_.k.')"
    assert_between 3 999 "$(weight '^waker;.*;handle .[^;]*server.py:7.;')"
    assert_between 3 999 "$(weight '^waker;.*;serve .[^;]*server.py:13.;')"
done <commands

cat >queue.rb <<'END'
def take(queue) = queue.pop
thread = Thread.new { take(Thread::Queue.new) }
Thread.pass until thread.stop?
$stdout.syswrite("waiting\n")
$stdin.read
END
rubies >commands
while read -r ruby; do
    echo "with $ruby"
    : >progress
    $ruby "$PWD/queue.rb" <input >progress &
    program=$!
    exec 3>input
    wait_for grep -q waiting progress
    shows_both() {
        run 0 tapster --example waiting -x "$program" </dev/null
        sed -n "s,($PWD/,(,p" stdout | sort >frames
        [[ $(<frames) == $'<main> (queue.rb:5)\nblock in <main> (queue.rb:2)\ntake (queue.rb:1)' ]]
    }
    wait_for shows_both
    exec 3>&-
    wait $program
done <commands
