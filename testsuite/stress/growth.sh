# shellcheck shell=bash
# timeout: 300
# Arrays without a declared size, and the values saved for return probes, grow as far as a workload takes them.
# shellcheck disable=SC2016 # $ starts the script's variables
keys=${STRESS_KEYS:-10000}
threads=${STRESS_THREADS:-9000}
read -ra options <<<"${STRESS_OPTIONS:-}"

# trace_keys STATEMENT [MORE]: the workload brings each key twice.
trace_keys() {
    run 0 tapster "${PATIENT[@]}" "${options[@]}" -c "distinct_keys $keys" \
        -e "global a; probe syscall.getpgid { if (pid() == target()) $1 } ${2:-}"
    assert_empty stderr
}

# assert_elements FORMAT VALUE: an array that nothing reads is printed at the end. It must have one line for each key.
assert_elements() {
    awk -v keys="$keys" -v format="$1" 'BEGIN { for (key = 1; key <= keys; key++) printf format "\n", key, '"$2"' }' |
        LC_ALL=C sort >expected
    LC_ALL=C sort stdout >elements
    assert_file elements <expected
}

trace_keys 'a[$pid]++'
assert_elements 'a[%d]=%d' 2

trace_keys 'a[$pid] = 3 * $pid'
assert_elements 'a[%d]=%d' '3 * key'

trace_keys 'a[sprintf("key %d", $pid)]++'
assert_elements 'a["key %d"]=%d' 2

# The modulus is a prime, so that no two keys below it have the same value.
trace_keys 'a[$pid] += $pid * 7919 % 100000007' 'probe end { foreach (sum = key in a- limit 20) printdln(" ", key, sum) }'
awk -v keys="$keys" 'BEGIN { for (key = 1; key <= keys; key++) printf "%d %d\n", key, 2 * (key * 7919 % 100000007) }' |
    sort -k2,2nr | sed -n 1,20p >expected
assert_file stdout <expected

cat >threads.stp <<'END'
global start, entries, returns, entries_at_first_return, wrong

probe syscall.readv {
  if (pid() != target()) next
  start[tid()] = 7 * tid()
  entries++
}

probe syscall.readv.return {
  if (pid() != target()) next
  if (!returns++) entries_at_first_return = entries
  wrong += start[tid()] != 7 * tid() || @entry(3 * tid()) != 3 * tid()
  delete start[tid()]
}

probe end {
  foreach (thread in start) left++
  printdln(" ", entries_at_first_return, returns, wrong, left)
}
END
run 0 tapster "${PATIENT[@]}" "${options[@]}" threads.stp -c "crowd $threads"
assert_file stdout <<<"$threads $threads 0 0"
assert_empty stderr
