# shellcheck shell=bash
# Percentiles of the values that a workload passes to the kernel, with each way of storing a statistic.
# on: host guests
# shellcheck disable=SC2016

count=1000000 keys=3000
[[ $PLACE == host ]] || count=12000 keys=1500
percentages=(0 0.09 25 49.5 50 90 99 99.9 100)
results=()

script='global s, seen
    probe syscall.lseek { if (target_set_pid(pid()) && fildes == -7) { s[whence] <<< offset; @also } }
    probe end { foreach (key in s @percentile(90)-) {'
for percentage in "${percentages[@]}"; do
    script+=" printf(\"%d $percentage %d\\n\", key, @percentile(s[key], $percentage))"
done
script+=' } }'

# measure STORAGE ALSO OPTION...: ALSO is a further statement for the handler.
measure() {
    local command=(tapster -w --no-global-var-display "${PATIENT[@]}"
        -e "@define also %( $2 %) $script" "${@:3}" -c "known_values $count $keys 1 values")
    "${command[@]}" -p3 >listing
    assert_match listing "^global s: $1"
    run 0 "${command[@]}"
    assert_empty stderr
    awk '$2 == 90 { print $3 }' stdout | sort -nrc
    results+=("result.${#results[@]}")
    sort stdout >"${results[-1]}"
}

measure deltas ''
measure deltas 'if (offset % 64 == 0) seen = offset' -E 'probe timer.ms(30) { if (@count(s[0])) seen += @percentile(s[0], 50) }'
measure '.*shard' 'if (offset % 64 == 0 && @percentile(s[whence], 50) > @max(s[whence])) error("too large")'
measure '.*lock' '' -u --executor=bpf

read -r checked _ < <(python3 "$TOP/testsuite/lib/check-percentiles.py" values <stdout)
assert_equal $(($(cut -d ' ' -f 1 values | sort -u | wc -l) * ${#percentages[@]})) "$checked"
for result in "${results[@]}"; do
    cmp "${results[0]}" "$result"
done
