# shellcheck shell=bash
# on: host
# A JVM that was started with no options for profilers has whole stacks: interpreted, compiled and inlined methods,
# and the native frames on both sides of them.
# shellcheck source=testsuite/lib/profiles.sh
. "$TOP/testsuite/lib/profiles.sh"

javac -J-XX:TieredStopAtLevel=1 -J-XX:-UsePerfData -d . "$TOP/testsuite/stacks/Tree.java"
# These only fix the shape of the tree. With -Xbatch, a method is compiled as soon as it is due.
java=(java -Xbatch -XX:-UsePerfData -XX:-TieredCompilation -XX:+UseSerialGC -XX:CompileCommand=quiet
    -XX:CompileCommand={exclude\,Tree::interpreted,dontinline\,Tree::{compiled,heavy,light,spin,block}} Tree)
below='java;(clone3?|__clone3?|thread_start);start_thread;.*JavaCalls::call_helper;StubRoutines[^;]*'
tree='Tree.main;Tree.run;Tree.interpreted;Tree.compiled;Tree.folded_\[i\]'

# Starts the JVM, and returns once it has compiled the tree and blocks in it.
start_java() {
    rm -f go said
    mkfifo go
    "${java[@]}" "$@" <go >said &
    exec 3>go
    wait_for grep -qs ready said
}

# A hit in a method that is being entered or left is the hard case, and with two rounds most hits are such.
for rounds in 100000 2; do
    start_java 1500 $rounds
    trace_to_end $! "$TOP/examples/profiling/oncpu.stp"
    assert_stacks stdout '^java;.*(Tree\.(compiled|heavy|light|spin)|truncated|unknown)' \
        "$below;(${tree%;*}|$tree;Tree.(heavy|light)(;Tree.spin)?)" 200
    assert_no_match stdout '_\[\?\]'
done

start_java wait
pid=$!
trap 'kill $pid' EXIT
echo >&3
wait_for grep -qs waiting said
blocked="Tree.block;Tree.spin;Tree.heavy;Tree.folded_\\[i\\];Tree.compiled;Tree.interpreted;Tree.run;Tree.main;StubRoutines"
shows_blocked() {
    run 0 tapster --example waiting -x $pid
    tr '\n' ';' <stdout | grep -Eq "read(_\[i\])?;.*(java.io.[^;]*;)+Tree.readLine(_\[i\])?;$blocked.*;start_thread;"
}
wait_for shows_blocked

# At any probe, and by address after the JVM has exited.
trap - EXIT
UNTIL_PRINTED=Tree.main trace_to_end $pid -e 'global stack
  probe syscall.write { if (pid() == target() && fd == 1 && stack == "") { stack = ubacktrace(); print_ubacktrace() } }
  probe end { println("at the end"); print_usyms(stack) }'
for part in '1,/^at the end/' '/^at the end/,$'; do
    assert_equal 'block spin heavy compiled interpreted run main' \
        "$(sed -En "$part"'s/^ 0x[0-9a-f]+ : Tree\.([a-z]+)\+0x[0-9a-f]+\/0x[0-9a-f]+ \[JVM\]$/\1/p' stdout | xargs)"
done
