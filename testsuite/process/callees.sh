# shellcheck shell=bash disable=SC2016
# on: host guests
# A callee's probe fires only for the calls that come from the named function.

cat >script.stp <<'END'
@define top %( process.function("top") %)
probe @top.callee("leaf") { println("direct ", $amount) }
probe @top.callee("l*f").return { println("returned ", $return, " from ", $amount) }
probe @top.callees { seen[1] .= sprint(" ", ppfunc(), $amount) }
probe @top.callees(2) { seen[2] .= sprint(" ", ppfunc(), $amount) }
probe @top.callees.call { seen[3] .= sprint(" ", ppfunc(), $amount) }
global seen
probe end { foreach (text = key+ in seen) println(key, text) }
END
run 0 tapster script.stp -c callers
assert_file stdout <<'END'
direct 1
returned 1 from 1
direct 3
returned 3 from 3
1 leaf1 middle2 leaf3 folded4
2 leaf1 middle2 leaf2 leaf3 folded4 leaf4
3 leaf1 middle2 leaf3
END
assert_match stderr 'warning: tail calls, such as that of last, '

run 0 tapster -D STAP_CALLEE_MATCHALL -c callers -e 'probe process.function("top").callee("l*") { print($amount, " ") }'
assert_equal '10 20 1 2 3 4 5 ' "$(<stdout)"

run 1 tapster -p2 -c callers -e 'probe process.function("middle").callee("top") { }'
assert_match stderr "error: 'middle' has no callee 'top' in "
run 1 tapster -p2 -c callers -e 'probe process.function("nothing").callees { }'
assert_match stderr "error: there is no function 'nothing' in "
run 1 tapster -p2 -c callers -e 'probe process.function("top").callees(0) { }'
assert_match stderr 'error: callees takes a depth from 1 to 999'
