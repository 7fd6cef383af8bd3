# shellcheck shell=bash
# --format=json: every kind of record, from both executors.
# on: host
# shellcheck disable=SC2016

records() { jq -c "select(.type == \"$1\") | $2" stdout; }
script='global calls, sizes, shown, word
    probe begin {
      printf("one \"%s\"\ntwo", "\033\xffé")
      calls["a\nb", -1] += 2; calls["c", 7] = 0x7fffffffffffffff
      sizes["k"] <<< 5; sizes["k"] <<< -3; sizes["k"] <<< 6
      shown["s", 1] <<< -9; shown["s", 1] <<< 15; shown["s", 1] <<< 99
      word = "w"
      warn("careful")
    }
    probe end { println("before ", @hist_linear(shown["s", 1], 0, 20, 10)); print(@hist_log(shown["s", 1])) }'
for executor in --executor={auto,bpf}; do
    run 0 tapster "$executor" --format=json -e "$script" -c 'echo from the command'
    assert_equal 'print print warning start stop print histogram print histogram global global global global losses' \
        "$(jq -r .type stdout | xargs)"
    assert_match stderr '^from the command$'
    records print .text | head -n 2 >text
    printf '%s\n' '"one \"\u001b\\xffé\"\n"' '"two"' | assert_file text
    assert_equal '"careful"' "$(records warning .message)"
    grep '"global"' stdout >globals
    assert_file globals <<'END'
{"type":"global","name":"calls","keys":["c",7],"value":9223372036854775807}
{"type":"global","name":"calls","keys":["a\nb",-1],"value":2}
{"type":"global","name":"sizes","keys":["k"],"count":3,"sum":8,"min":-3,"max":6,"avg":2,"shape":{"scale":"log"},"buckets":[{"min":-3,"max":-2,"count":1},{"min":4,"max":7,"count":2}]}
{"type":"global","name":"word","keys":[],"value":"w"}
END
    records histogram '[.name, .keys, [.buckets[] | [.min, .max, .count]]]' >histograms
    assert_file histograms <<'END'
["shown",["s",1],[[null,-1,1],[10,19,1],[30,null,1]]]
["shown",["s",1],[[-15,-8,1],[8,15,1],[64,127,1]]]
END
    assert_equal 0 "$(records losses '[.counts[]] | add')"

    # The texts add up to the plain output.
    jq -j '.text // empty' stdout | tail -n +2 >joined
    tapster -w --no-global-var-display -e "$script" -c true | tail -n +2 | assert_file joined
done

run 1 tapster --format=json -DMAXSTRINGLEN=16 -e 'global s = "0123456789" probe begin { s .= s; print(s); error("a\"b") }'
assert_equal '["a\"b","<input>",1,57]' "$(records error '[.message, .file, .line, .column]')"
assert_equal 1 "$(records losses .counts.cut_strings)"
run 1 tapster --format=json -o out -e 'probe begin { f() }'
assert_equal 'error 15' "$(jq -r '"\(.type) \(.column)"' out | head -n 1)"
run 1 tapster --format=xml -e ''
assert_match stderr "takes text\|json\|pprof\|perfetto, not 'xml'"

# A plain run loads none of the libraries that options need.
LD_DEBUG=files tapster -e 'probe oneshot { println(1) }' &>loaded
assert_match loaded 'file=libc\.so'
assert_no_match loaded 'jansson|microhttpd|gnutls|libedit'
