# shellcheck shell=bash disable=SC2154
# on: host guests
# waiting.stp shows every thread of programs that deadlocked before it started, with whole stacks.

# shellcheck source=testsuite/lib/stuck.sh
. "$TOP/testsuite/lib/stuck.sh"
start_deadlock
run 0 tapster --example waiting -x "$stuck"
assert_empty stderr
for thread in "$stuck" "$left" "$right" "$reader" "$handler"; do block_of "$thread"; done >blocks
header="of process $stuck: S for [0-9]+[.][0-9]{3} s"
locking='.*do_futex_.k.*[|]pthread_mutex_lock[|]lock_both[|]descend[*]200[|]locker[|][^|]*[|][^|]*[|]$'
assert_match blocks "^left, thread $left ${header}[|]in futex[(]0x[0-9a-f]+, FUTEX_WAIT_PRIVATE, 2[)][|]for thread ${right}[|]$locking"
assert_match blocks "^right, thread $right ${header}[|]in futex[(].*[|]for thread ${left}[|]$locking"
assert_match blocks "^deadlock, thread $stuck ${header}[|]in futex[(].*[|]for thread ${left}[|].*[|]main[|].*[|]_start[|]$"
assert_match blocks "^reader, .*[|]in read[(]0, 0x[0-9a-f]+, 1[)][|]on $PWD/input[|].*vfs_read_.k.*[|]reader[|]"
assert_match blocks "^handler, .*[|]in clock_nanosleep[(].*3600.*[|]sleep[|]on_signal[|].*[|]raise[|]signaller[|]"
assert_equal 1 "$(grep -c ^Deadlock stdout)"
assert_match stdout "^Deadlock: thread $left waits for $right, which waits for $left\$"

run 0 tapster --example waiting -G lines=1 -x "$stuck"
assert_equal 400 "$(grep -cE 'descend.*deadlock[.]c:[0-9]+' stdout)"

/usr/bin/python3 -c '
import threading
locks, both_hold_one = [threading.Lock(), threading.Lock()], threading.Barrier(2)
def lock_both(first):
    with locks[first]:
        both_hold_one.wait()
        print(threading.get_native_id(), flush=True)
        with locks[1 - first]: pass
for first in 0, 1: threading.Thread(target=lock_both, args=(first,)).start()' >lockers &
python=$!
trap 'kill -KILL $stuck $python' EXIT
has_both() { [[ $(wc -l <lockers) == 2 ]]; }
wait_for has_both
wait_for is_stuck "$python" 3
run 0 tapster --example waiting -x "$python"
assert_empty stderr
for thread in "/proc/$python"/task/*; do block_of "${thread##*/}"; done >blocks
assert_equal 3 "$(grep -cE '[|]in futex[(].*[|]PyThread_acquire_lock_timed[|].*[|]_PyEval_EvalFrameDefault[|]' blocks)"
assert_match blocks "thread $python .*[|]Py_BytesMain[|].*[|]_start[|]$"
assert_no_match stdout 'truncated|Deadlock|^for thread'
