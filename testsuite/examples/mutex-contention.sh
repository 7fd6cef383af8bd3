# shellcheck shell=bash
# mutex-contention.stp counts the waits for each kind of mutex, with the stacks of the waiter and of the holder, and
# leaves out a condition variable.

run 0 tapster "$TOP/examples/cpu/mutex-contention.stp" -G top=1000 --format=json -o json -c 'held_locks user'
assert_empty stderr
jq '.fields // empty' json >rows
jq -rs 'map(select(.stack | test("take_mutex"))) | group_by([.program, .address])[] |
    "\(.[0].program) \(map(.count) | add) \(map(.total_us) | add >= 60000)" +
    " \(all(.holder == "holder" and (.holder_stack | test("hold_mutex"))))"' rows >waits
assert_file waits <<END
inheriting 3 true true
plain 3 true true
robust 3 true true
timed 3 true true
END
assert_no_match rows await_condition
