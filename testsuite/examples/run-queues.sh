# shellcheck shell=bash disable=SC2016
# run-queue-length.stp, slow-wakeups.stp and cpu-time.stp see five threads that wait behind a real-time one.

run 0 tapster "$TOP/examples/cpu/run-queue-length.stp" --format=json -o json -c queued
assert_empty stderr
jq '.fields // empty' json >rows
assert_equal true "$(jq 'select(.cpu == 0) | .max >= 5 and .sum >= 25 and .busy_percent == 100' rows)"

run 0 tapster "$TOP/examples/cpu/slow-wakeups.stp" -G threshold=200 --format=json -o json -c queued
assert_empty stderr
jq '.fields // empty' json >rows
assert_equal 5 "$(wc -l <stdout)"
while read -r _ child _; do
    assert_equal true "$(jq -s --argjson child "$child" \
        'any(.tid == $child and .program == "queued" and .after == "wakeup" and .cpu == 0 and .waited_us >= 250000)' rows)"
done <stdout
assert_equal true "$(jq -s 'all(.waited_us >= 200000) and
    any(.previous_program == "queued" and .previous_tid != .tid and .previous_ran_us > 0)' rows)"

run 0 tapster "$TOP/examples/cpu/cpu-time.stp" --format=json -o json -c queued
assert_empty stderr
jq '.fields // empty' json >rows
assert_equal 5 "$(wc -l <stdout)"
while read -r _ child ran switches; do
    read -r total slices < <(jq -r --argjson child "$child" 'select(.pid == $child) | "\(.total_us) \(.slices)"' rows)
    # A child may run once more after its parent has asked.
    assert_between "$ran" $((ran + 2000000)) "$total"
    assert_between "$switches" $((switches + 3)) "$slices"
done <stdout
assert_equal "$(jq -s 'map(.slices) | add' rows)" "$(jq 'select(.buckets) | .buckets | map(.count) | add' json)"
