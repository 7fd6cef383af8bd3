# shellcheck shell=bash disable=SC2016
# on: host guests
# timeout: 400
# A hit in a file that is not read yet gives the right answer or is a counted loss: never an error, an empty string,
# or a name that compares or keys as anything but its text.

# Marks one stack while tapster is stopped, so that it cannot have read the program, and then one after it has.
cat >twice <<'END'
tracer=$1
shift
kill -STOP "$tracer"
until grep -q '^State:.*stopped' "/proc/$tracer/status"; do sleep 0.01; done
"$@"
kill -CONT "$tracer"
until grep -q noted stdout; do sleep 0.05; done
"$@"
END
cat >late <<'END'
exec sh twice "$1" ./new deep 2
END
cp "$(command -v stacks)" new

# trace HANDLER [REST OF THE SCRIPT [OPTION...]]. The files are read by the time that "noted" is printed.
trace() {
    run 0 tapster "${@:3}" -c 'exec sh late $PPID' -e "
      probe syscall.getppid { if (execname() != \"new\" || !target_set_pid(pid())) next; $1 }
      probe syscall.exit_group { if (execname() == \"new\" && target_set_pid(pid())) println(\"noted\") }
      ${2-}"
    sed '/^noted$/d' stdout >report
}
assert_exact() {
    assert_file report
    assert_empty stderr
}
assert_one_lost() {
    assert_file report
    assert_file stderr <<<'tapster: warning: 1 hit ended early for want of a name or a frame from a file not read yet; name the file with -d'
}

# The first frame is in libc, which the shell uses too, so the second is the first that is the program's own.
trace 'name = usymname(ustack(1)); by_name[name]++; joined[execname() . ":" . name, umodname(ustack(1)) != ""] <<< 1
       printf("%-8s|%.2s|\n", name, name); last = name' \
    'global by_name, joined, last
     probe end {
       foreach (name in by_name) printdln(" ", name, by_name[name], by_name["mark"])
       foreach ([text, has_file] in joined) printdln(" ", text, has_file, @count(joined[text, has_file]))
       println(last)
     }'
assert_exact <<END
mark    |ma|
mark    |ma|
mark 2 2
new:mark 1 2
mark
END

# A stack that user space finished is the same key as one that the handler did. Addresses differ between runs.
trace 'lines[sprint_ubacktrace()]++' 'global lines probe end { foreach (text in lines) println(lines[text], " ", text =~ "^getppid.*mark.*descend.*main.*_start") }'
assert_exact <<<'2 1'
for depth in 2 200; do
    echo "exec sh twice \"\$1\" setarch -R ./new deep $depth" >late
    trace 'n[ubacktrace()]++; stack = ubacktrace(); n[stack]++' 'global n probe end { foreach (stack in n) println(n[stack]) }'
    assert_exact <<<4
done
echo 'exec sh twice "$1" ./new deep 2' >late

trace 'println(usymname(ustack(1)) == "mark")'
assert_one_lost <<<1
trace 'println(substr(label(ustack(1)), 0, 4))' 'function label(address) { return sprintf("<%s>", usymname(address)) }'
assert_one_lost <<<'<mar'
trace 'println(sprintf("%6s", usymname(ustack(1))))'
assert_one_lost <<<'  mark'
trace 'n[usymname(ustack(1))]++' 'global n probe end { foreach (name in n) printdln(" ", name, n[name]) }' -u
assert_one_lost <<<'mark 1'
trace 'if (first == "") first = usymname(ustack(1))' 'global first probe end { println(strlen(first)) }'
assert_one_lost <<<4

trace 'try { println(usymname(ustack(4))) } catch { println("error") }'
assert_one_lost <<<main
trace 'println(strlen(ucallers(3)))'
assert_one_lost <<<59

if [[ $PLACE != host ]]; then # this probes a library in every process
    on_return='probe process("/lib/'"$HOSTTYPE"'-linux-gnu/libc.so.6").function("getppid").return { if (execname() != "new") next;'
    trace '' "global n $on_return n[probefunc()]++ } probe end { foreach (name in n) printdln(\" \", name, n[name]) }"
    assert_exact <<<'mark 2'
    trace '' "$on_return println(probefunc() == \"mark\") }"
    assert_one_lost <<<1
fi

# Handlers cannot tell Ruby from other programs before they have its tables.
cp "$(command -v torn_ruby)" new
trace 'printf("<%s>\n", ruby_backtrace())'
assert_file report <<<$'<[torn]\n>'
assert_match stderr '^tapster: warning: 1 hit ended early'

# A program that starts during the run is read before its first hit, so nothing is lost.
rm new
cp "$(command -v stacks)" new
mkfifo fifo
cat >late <<'END'
./new wait fifo &
until ls -l "/proc/$1/fd" | grep -q '/new$'; do sleep 0.05; done
mkdir marker
until grep -q later stdout; do sleep 0.05; done
echo >fifo
wait
END
run 0 tapster -c 'exec sh late $PPID' -e '
  probe syscall.mkdir, syscall.mkdirat { if (target_set_pid(pid())) println("later") }
  probe syscall.getppid { if (execname() == "new" && target_set_pid(pid())) println(usymname(ustack(2)) == "marking") }'
assert_file stdout <<<$'later\n1'
assert_empty stderr
