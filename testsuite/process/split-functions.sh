# shellcheck shell=bash disable=SC2016
# on: host 6.1
# Each call of a program's function counts once, however the compiler has split, cloned or renamed it.

cp "$(command -v split_calls)" described
objcopy --strip-debug described bare
nm bare >symbols
for symbol in {jumps,calls,recurses,first_twin,loses_head}.part.0 loses_parameter.constprop.0; do
    assert_match symbols " $symbol$"
done
./bare >truth

# expect PROGRAM FUNCTIONS PROBES: the tallies are those that the program prints for the functions.
expect() {
    run 0 tapster -c "./$1" -o tallies -e 'global hits, sums
      @define tally(amount) %( hits[ppfunc()]++; sums[ppfunc()] += @amount %)
      probe end { foreach (name+ in hits) printdln(" ", name, hits[name], sums[name]) }'"$3"
    grep -E "^($2) " truth | sort | assert_file tallies
    assert_empty stderr
}

expect bare 'jumps|calls|namesake|branches|loops' '
  probe process.function("jump*"), process.function("calls") { @tally(long_arg(2)) }
  probe process.function("namesake"), process.function("branches"), process.function("loops") { @tally(long_arg(1)) }'
expect bare 'jumps|calls|namesake|loops' '
  probe process.function("jumps").return { @tally(returnval() < 0 ? @entry(long_arg(2)) : returnval()) }
  probe process.function("calls").return { @tally(@entry(long_arg(2))) }
  probe process.function("namesake").return, process.function("loops").return { @tally(@entry(long_arg(1))) }'
for ending in '' .call .return; do
    expect described 'jumps|calls|loses_parameter' "
      probe process.function(\"jumps\")$ending, process.function(\"calls\")$ending,
            process.function(\"loses_parameter\")$ending { @tally(\$amount) }"
done
expect described 'jumps|loses_parameter' '
  probe process.function("jumps").return { @tally($return < 0 ? $amount : $return) }
  probe process.function("loses_parameter") { @tally(long_arg(2)) }'

# Handlers do not take each other's notes. The tree has three nodes, and a part by its own name counts all its starts.
run 0 tapster -c ./bare -o counts -e 'global first, second, returns, nodes, starts
  probe process.function("jumps") { first++ }
  probe process.function("jumps") { second++ }
  probe process.function("jumps").return { returns++ }
  probe process.function("recurses") { nodes++ }
  probe process.function("jumps.part.0") { starts++ }
  probe end { printdln(" ", first, second, returns, nodes, starts) }'
assert_file counts <<<'20 20 20 3 15'

# refuses PROGRAM REASON PROBE
refuses() {
    run 1 tapster -c "./$1" -e "probe process.$3"
    assert_match stderr "$2"
}
refuses bare 'cannot access arg\(1\): the compiler has moved or removed it' 'function("jumps") { print(int_arg(1)) }'
refuses bare 'cannot access arg\(1\)' 'function("loses_parameter") { print(int_arg(1)) }'
refuses bare 'returnval\(\) is not known' 'function("calls").return { print(returnval()) }'
refuses described 'its part may return nothing' 'function("calls").return { print($return) }'
refuses bare 'the rest is loses_head.part.0' 'function("loses_head") { }'
refuses bare 'first_twin.part.0, and another function shares that part' 'function("first_twin") { }'
