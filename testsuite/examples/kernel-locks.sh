# shellcheck shell=bash disable=SC2016
# kernel-locks.stp counts the waits for a mutex and an rwsem, with the stacks of the waiter and of the holder.

run 0 tapster "$TOP/examples/cpu/kernel-locks.stp" -G threshold=15 -G top=1000 --format=json -o json \
    -c 'held_locks kernel'
assert_empty stderr
jq '.fields // empty' json >rows

# waits KIND PROGRAM CALL: how many there were, and whether they took the time for which the lock was held.
waits() {
    jq -rs --arg kind "$1" --arg program "$2" --arg call "$3" '
        map(select(.kind == $kind and .program == $program and (.stack | test($call)) and
                   .holder == "holder" and (.holder_stack | test("sys_write")))) |
        "\(map(.count) | add) \(map(.total_us) | add >= 60000)"' rows
}
assert_equal '3 true' "$(waits mutex seeker sys_lseek)"
assert_equal '3 true' "$(waits rwsem:write changer sys_fchmod)"
assert_equal true "$(jq -s 'all(.total_us >= 15000 * .count)' rows)"
