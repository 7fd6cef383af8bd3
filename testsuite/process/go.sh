# shellcheck shell=bash disable=SC2016
# on: host guests
# timeout: 400
# Go's arguments and results are read, and each call is seen once although stacks grow and move.
cat >calls.stp <<'END'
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
probe process.function("main.descend") { calls++; workers[go_goroutine_id()]++ }
probe process.function("main.descend").return { right_returns += $return == $depth * ($depth + 1) / 2 }
probe go.create { created[goid]++ }
probe go.start { started[goid]++ }
probe go.yield, go.park, go.ready, go.exit { events[pn()]++ }
probe end {
  foreach (goid in workers) followed += goid in created && started[goid] >= 5
  printf("%d calls, %d right returns, %d goroutines\n", calls, right_returns, followed)
  foreach (name+ in events) println(name)
}
END
cat >expected <<END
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

check() {
    run 0 tapster calls.stp -c "$1"
    assert_empty stderr
    assert_match stdout '^survived$'
    grep -v survived stdout >traced
    assert_file traced <expected
}

check go-calls
[[ $PLACE == host ]] || exit 0
# shellcheck source=testsuite/lib/go.sh
. "$TOP/testsuite/lib/go.sh"
source=$TOP/testsuite/workloads/go-calls.go
newest_go build -o newest "$source"
check ./newest

# A stripped program still has names, lines, whole stacks and the ids of goroutines.
cat >stripped.stp <<'END'
global right_returns
probe process.function("main.blank") {
  println(go_goroutine_id(), " ", long_arg(2))
  println(usymname(ustack(1)), " ", usymfileline(ustack(1) - 1))
  print_ubacktrace_brief()
}
probe process.function("main.descend").return {
  right_returns += returnval() == @entry(long_arg(1) * (long_arg(1) + 1) / 2)
}
END
check_stripped() {
    "$1" build -o stripped -buildmode="$2" -ldflags="-s -w ${*:3}" "$source"
    run 0 tapster stripped.stp -c ./stripped
    assert_empty stderr
    sed -i 's/+0x.*//; /^survived$/d' stdout
    assert_file stdout <<END
1 2
main.main $source:$(grep -n 'blank(1,' "$source" | cut -d: -f1)
main.blank
main.main
runtime.main
runtime.goexit
right_returns=603
END
}
for go in go newest_go; do
    check_stripped $go exe
    check_stripped $go pie
    # A C linker merges Go's sections with others, and lld leaves pointers for the loader to fill in.
    check_stripped $go pie -linkmode=external
    check_stripped $go pie -linkmode=external -extldflags=-fuse-ld=lld
done

# A stack ends where the scheduler's begins, and follows a call that only borrows that.
for program in go-calls ./stripped; do
    run 0 tapster -D MAXSTRINGLEN=8192 -c $program -e 'global stacks
        probe process.function("runtime.goschedImpl"), process.function("runtime.newproc1") { stacks[ustack_trace()]++ }
        probe end { foreach (stack in stacks) println(str_replace(stack_text(stack), "\n", " ")) }'
    assert_empty stderr
    assert_match stdout '^runtime.goschedImpl runtime.gosched_m runtime.mcall $'
    assert_match stdout '^runtime.newproc1 .* runtime.systemstack.* main.main runtime.main runtime.goexit(.abi0)? $'
done

# Every function of the program's own and of fmt, at both ends.
run 0 tapster -c go-calls -e '
    global depth
    probe process.function("main.*").call, process.function("fmt.*").call { depth[ppfunc()]++ }
    probe process.function("main.*").return, process.function("fmt.*").return { depth[ppfunc()]-- }
    probe end { println(depth["main.descend"], depth["fmt.Fprintln"], "fmt.Fprintln" in depth) }'
assert_match stdout '^001$'
