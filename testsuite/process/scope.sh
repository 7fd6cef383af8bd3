# shellcheck shell=bash disable=SC2016
# A point fires in the processes that it selects, and in no others.
cp "$(command -v orders)" server
cp server other
mkfifo to-target to-stranger to-other

# Until its exec, a child has the mappings of this shell.
is_serving() { [[ /proc/$1/exe -ef server || /proc/$1/exe -ef other ]] && grep -q libc "/proc/$1/maps"; }

# The target is a shell that has a child before the run starts.
(./server serve <to-target && true) &
family=$!
./server serve <to-stranger &
stranger=$!
./other serve <to-other &
exec 3>to-target 4>to-stranger 5>to-other
wait_for pgrep -P $family >/dev/null
child=$(pgrep -P $family)
wait_for is_serving "$child"
wait_for is_serving $stranger

# The library's DWARF is found by its build id, and its variables are found in any probe.
# The handlers only add, so they take no lock, whose owner a recent kernel might preempt.
start_tracing -x $family -e '
    global hits
    probe process("./server").function("stretch") { hits["family"]++ }
    probe process('$stranger').mark("sold__out") { hits["one process"]++ }
    probe process("./server").library("libc").function("read").return { hits["library, fd " . sprint($fd)]++ }
    probe process("./other").library("libc.so.6").function("read") { hits["library of another program"]++ }
    probe process("./server").begin { hits["begun"]++ }
    probe process("./server").end { hits["ended"]++ }
    probe syscall.exit_group {
      if (pid() != '"$child"') next
      hits["orders seen"] += @var("orders_seen", "./server")
      hits["descriptor of stderr"] += @var("stderr", "/lib/'"$HOSTTYPE"'-linux-gnu/libc.so.6")->_fileno
    }
    probe end { foreach (what+ in hits) println(what, ": ", hits[what]) }'
printf '\n\n' >&3
printf '\n\n\n' >&4
printf '\n' >&5
exec 3>&- 4>&- 5>&-
wait_for test ! -e "/proc/$child" -a ! -e "/proc/$stranger/exe"
stop_tracing 'process\("./other"\).* never fired'
sed -i 's/^library, fd 0: [12]$/library, fd 0: seen/' stdout
assert_file stdout <<END
begun: 1
descriptor of stderr: 2
ended: 1
family: 2
library, fd 0: seen
one process: 3
orders seen: 42
END

# Without -c or -x every process counts; and a running program is probed even after its file is replaced.
./server serve <to-target &
replaced=$!
./other serve <to-other &
other=$!
exec 3>to-target 5>to-other
wait_for is_serving $replaced
wait_for is_serving $other
rm server
cp /bin/true server
address=$(($(awk -F- '/server/ { print "0x" $1; exit }' "/proc/$replaced/maps") + 0x$(nm other | awk '$3 == "many" { print $1 }')))
start_tracing -e '
    global hits
    probe process("./oth*").function("many") { hits[execname()] += $g }
    probe process('$replaced').function("many") { hits[execname()] += $b }
    probe process('$replaced').statement('$address').absolute { hits["absolute"]++ }
    probe end { foreach (what+ in hits) println(what, ": ", hits[what]) }'
printf '\n\n' >&3
printf '\n' >&5
exec 3>&- 5>&-
wait_for test ! -e "/proc/$replaced/exe" -a ! -e "/proc/$other/exe"
stop_tracing
assert_file stdout <<END
absolute: 2
other: -7
server: 4
END
