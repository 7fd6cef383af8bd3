# shellcheck shell=bash
# --metrics and --monitor, against promtool and a real Prometheus server.
# on: host
# shellcheck disable=SC2016

trap 'kill $(jobs -p) 2>/dev/null || true' EXIT
# serve OPTION...: sets $url and $tracer.
serve() {
    rm -f served
    tapster --metrics 0 "$@" >/dev/null 2>served &
    tracer=$!
    wait_for grep -qs serving served
    url=$(sed -n 's/^tapster: serving //p' served)
}
get() { curl --noproxy '*' -sS "$@"; }
stop() { kill "$tracer" && wait "$tracer"; }

globals='global calls, sizes, sizes_sum, waits, empty, word = "a\\b", unused
    probe begin {
      calls["say \"hi\"\n\\", 1] = 3; calls["\xff\t", 2] = -4
      sizes["x"] <<< 3; sizes["x"] <<< 0; sizes["y"] <<< 1; sizes_sum = 7
      waits <<< 15; waits <<< 99
    }
    probe end { print(@hist_linear(waits, 0, 10, 10), word); empty <<< 1 }'
for executor in --executor={bpf,auto}; do
    serve "$executor" -e "$globals"
    [[ $url == http://127.0.0.1:* ]] || fail "$url is not on loopback"
    get "$url" >scrape
    grep -v '^#\|losses_total' scrape >samples
    assert_file samples <<END
tapster_calls{key1="say \\"hi\\"\\n\\\\",key2="1"} 3
tapster_calls{key1="\\\\xff	",key2="2"} -4
tapster_sizes_bucket{key1="x",le="0"} 1
tapster_sizes_bucket{key1="x",le="1"} 1
tapster_sizes_bucket{key1="x",le="3"} 2
tapster_sizes_bucket{key1="x",le="+Inf"} 2
tapster_sizes_sum{key1="x"} 3
tapster_sizes_count{key1="x"} 2
tapster_sizes_bucket{key1="y",le="0"} 0
tapster_sizes_bucket{key1="y",le="1"} 1
tapster_sizes_bucket{key1="y",le="3"} 1
tapster_sizes_bucket{key1="y",le="+Inf"} 1
tapster_sizes_sum{key1="y"} 1
tapster_sizes_count{key1="y"} 1
tapster_sizes_sum_ 7
tapster_waits_bucket{le="-1"} 0
tapster_waits_bucket{le="9"} 0
tapster_waits_bucket{le="19"} 1
tapster_waits_bucket{le="+Inf"} 2
tapster_waits_sum 114
tapster_waits_count 2
tapster_empty_bucket{le="+Inf"} 0
tapster_empty_sum 0
tapster_empty_count 0
tapster_word{value="a\\\\b"} 1
END
    assert_match scrape '^tapster_losses_total\{cause="buffer_full"\} 0$'
    [[ $executor == *auto ]] || stop
done
promtool check metrics <scrape
assert_equal '404 405' "$(get -o /dev/null -w '%{http_code}' "${url}x") $(get -o /dev/null -w '%{http_code}' -d x "$url")"
address=${url#http://}
address=${address%/*}
run 1 tapster --metrics "$address" -e "$globals"
assert_match stderr 'cannot serve --metrics .*: Address already in use'
run 1 tapster --metrics 70000 -e "$globals"
assert_match stderr 'a port up to 65535'

cat >prometheus.yml <<END
scrape_configs: [{job_name: tapster, scrape_interval: 200ms, static_configs: [{targets: ["$address"]}]}]
END
prometheus --config.file=prometheus.yml --storage.tsdb.path=data --web.listen-address=127.0.0.1:0 2>log &
wait_for grep -q 'Listening on.*127.0.0.1:[1-9]' log
api=http://$(grep -om 1 '127.0.0.1:[1-9][0-9]*' log)/api/v1/query
query() { get "$api" --data-urlencode "query=$1" | jq -ce ".data.result[0] | $2" >answer 2>/dev/null; }
wait_for query 'tapster_calls{key2="1"}' 'select(.) | [.metric.key1, .value[1]]'
assert_file answer <<<'["say \"hi\"\n\\","3"]'
# After a scrape that took longer than the interval, the series are missing until the next one.
wait_for query 'histogram_quantile(1, sum by (le) (tapster_sizes_bucket))' '.value[1]'
assert_file answer <<<'"3"'
stop

own='global names, pairs, scrapes, wide
    function twice(n) { return 2 * n }
    probe begin { names["a\"\nb"] = 1; pairs[5, "\"p\""] = 2; wide[1, 2, 3, 4, 5, 6, 7, "h"] = "1\nforged 1" }
    probe prometheus {
      $value .= "dropped\n"
      $value = sprintf("scrapes %d\n", ++scrapes)
      @prometheus_dump_array1(names, "names", "name")
      @prometheus_dump_array2_map(pairs, "mapped", "n", "s", twice, twice, sprint)
      @prometheus_dump_array2_map_unquoted(pairs, "unquoted", "n", "s", sprint, sprint, sprint)
      @prometheus_dump_array8(wide, "wide", "a", "b", "c", "d", "e", "f", "g", "h")
      @prometheus_dump_array8_map(wide, "wide_mapped", "a", "b", "c", "d", "e", "f", "g", "h",
                                  strlen, twice, sprint, sprint, sprint, sprint, sprint, twice, sprint)
    }
    probe prometheus { for (i = 0; i < 1000; i++) $value .= sprintf("many{i=\"%d\"} 1\n", i) }'
for executor in --executor={auto,bpf}; do
    serve "$executor" -e "$own"
    get "$url" "$url" | tail -n 1006 >scrape
    head -n 6 scrape >samples
    assert_file samples <<'END'
scrapes 2
names{name="a\"\nb"} 1
mapped{n="10",s="\"p\""} 4
unquoted{n="5",s="p"} 2
wide{a="1",b="2",c="3",d="4",e="5",f="6",g="7",h="h"} NaN
wide_mapped{a="2",b="2",c="3",d="4",e="5",f="6",g="14",h="h"} 10
END
    assert_equal 'many{i="999"} 1' "$(tail -n 1 scrape)"
    stop
done
run 1 tapster -e 'global a probe begin { a[1] = 1 @prometheus_dump_array1(a, "a", "k") }'
assert_match stderr 'only in probe prometheus'
serve -DMAXERRORS=1 -e 'probe prometheus { $value = "half 1\n"; error("no") }'
assert_equal 503 "$(get -o /dev/null -w '%{http_code}' "$url")"

tapster --monitor=0.05 -e 'global n, a probe begin { n = 4; for (i = 1; i <= 12; i++) a[i] = i }' >/dev/null 2>status &
wait_for grep -q 'more elements' status
assert_match status "^--- tapster $!, up "
printf '%s\n' n=4 'a[12]=12' 'a[11]=11' | assert_file <(sed -n 2,4p status)
assert_match status '^a has 2 more elements$'
