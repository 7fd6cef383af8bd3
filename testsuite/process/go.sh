# shellcheck shell=bash disable=SC2016
# on: host guests
# Go's arguments and results are read, and each call is seen once although stacks grow and move.
run 0 tapster -c go-calls -e '
    probe process.function("main.(*till).add") { println($t->sum, " ", $n, " ", long_arg(2), " ", go_goroutine_id()) }
    probe process.function("main.pack") {
      printf("%d %s %d %d [%s] %d %d\n", $unused, @go_string($label), $what->count, $what->grade,
             @go_string($what->name), $sizes[1], $last)
    }
    probe process.function("main.pack").return {
      printf("%d %d %s %s %d\n", $return, $total, @go_string($note), @go_string($label), $return3->tab != 0)
    }
    probe process.function("main.blank") { println($$parms) }

    global calls, right_returns, created, workers, started, events
    probe process.function("main.descend") { calls++; workers[go_goroutine_id()] = 1 }
    probe process.function("main.descend").return { right_returns += $return == $depth * ($depth + 1) / 2 }
    probe go.create { created[goid] = 1 }
    probe go.start { started[goid]++ }
    probe go.yield, go.park, go.ready, go.exit { events[pn()] = 1 }
    probe end {
      foreach (goid in workers) followed += goid in created && started[goid] >= 5
      printf("%d calls, %d right returns, %d goroutines\n", calls, right_returns, followed)
      foreach (name+ in events) println(name)
    }'
assert_empty stderr
assert_match stdout '^survived$'
grep -v survived stdout >traced
assert_file traced <<END
40 2 2 1
5 first 7 -3 [bolts] 9 200
16 16 packed first 0
6 second 0 0 [] 0 0
-1 -1 empty second 1
first=0x2 second=0x1
603 calls, 603 right returns, 3 goroutines
go.exit
go.park
go.ready
go.yield
END

[[ $PLACE == host ]] || exit 0
# The C linker leaves the table of functions without a section of its own.
go build -buildmode=pie -ldflags='-linkmode=external -s -w' -o stripped "$TOP/testsuite/workloads/go-calls.go"
run 0 tapster -c ./stripped -e '
    global right_returns
    probe process.function("main.blank") { println(go_goroutine_id(), " ", long_arg(2)) }
    probe process.function("main.descend").return {
      right_returns += returnval() == @entry(long_arg(1) * (long_arg(1) + 1) / 2)
    }'
assert_match stdout '^1 2$'
assert_match stdout '^right_returns=603$'

# Every function of the program's own and of fmt, at both ends.
run 0 tapster -c go-calls -e '
    global depth
    probe process.function("main.*").call, process.function("fmt.*").call { depth[ppfunc()]++ }
    probe process.function("main.*").return, process.function("fmt.*").return { depth[ppfunc()]-- }
    probe end { println(depth["main.descend"], depth["fmt.Fprintln"], "fmt.Fprintln" in depth) }'
assert_match stdout '^001$'
