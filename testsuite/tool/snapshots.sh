# shellcheck shell=bash
# While both CPUs update the globals, each scrape is of one moment, with and without locks.
# shellcheck disable=SC2016

trap 'kill $(jobs -p) 2>/dev/null || true' EXIT
script='global total, by_cpu, sizes
    probe kernel.trace("sys_enter") {
      if ($id != '"$SYS_GETSID"' || execname() != "getsids") next
      total++; by_cpu[cpu()]++; sizes <<< 2
    }'
has_counted() { [[ $(curl --noproxy '*' -sS "$url") =~ tapster_total\ [1-9] ]]; }
for storage in -DUNUSED -u; do
    tapster $storage "${PATIENT[@]}" --metrics 0 -e "$script" >/dev/null 2>"served$storage" &
    tracer=$!
    wait_for grep -qs serving "served$storage"
    url=$(sed -n 's/^tapster: serving //p' "served$storage")
    curl --noproxy '*' -sS "$url" >/dev/null
    getsids 999999999 &
    wait_for has_counted
    curl --noproxy '*' -sS "$url?[1-20]" >scrapes
    pkill -P $! && kill $!
    kill $tracer
    awk '/^tapster_total/ { total = $2; by_cpu = 0 }
        /^tapster_by_cpu/ { by_cpu += $2 }
        /^tapster_sizes_sum/ { sum = $2 }
        /^tapster_sizes_count/ { print (total == by_cpu && total == $2 && sum == 2 * total ? "exact" : "torn"), total }' scrapes >verdicts
    assert_equal 20 "$(grep -c ^exact verdicts)"
    assert_between 2 20 "$(sort -u verdicts | wc -l)"
done
