# shellcheck shell=bash disable=SC2016
# on: host
# Node's stacks are whole, through interpreted and compiled JavaScript, V8's builtins and native code.
# shellcheck source=testsuite/lib/profiles.sh
. "$TOP/testsuite/lib/profiles.sh"

cp "$TOP/testsuite/stacks/tree.js" .
trap 'xargs -I PID rm -f /tmp/perf-PID.map <pids' EXIT
# V8 does not log what it inlines. Which of its compilers there are depends on the release.
node --v8-options >options
no_inlining=(--no-turbo-inlining) only_interpreter=(--no-opt --no-sparkplug)
if grep -q -- --maglev-inlining options; then
    no_inlining+=(--no-maglev-inlining) only_interpreter+=(--no-maglev)
fi
start_node() {
    rm -f go said
    mkfifo go
    node "${no_inlining[@]}" "$@" <go >said &
    pid=$!
    echo $pid >>pids
    exec 3>go
    wait_for grep -qs ready said
}
profile() {
    start_node "$@"
    trace_to_end $pid "$TOP/examples/profiling/oncpu.stp"
}
# V8 puts the kind of code before a function's name, and its place after it. Both vary with the release.
plain_names() { sed -E 's/[A-Za-z]+:o?[~^+*'\'']*([A-Za-z]+) [^;]*tree\.js:[0-9:]+/\1/g' "$1"; }
flags=(--perf-basic-prof --interpreted-frames-native-stack)
builtins='((Builtin[^;]*|\[libnode[^;]*);)+'

profile "${flags[@]}" tree.js 1500
plain_names stdout >plain
assert_stacks plain '^node[^;]*;.*(;spin|truncated|unknown)' \
    "node[^;]*;_start;.*;node::Start;.*;v8::Function::Call;.*;run;sortWith;${builtins}compare;(heavy|light);spin" 200
assert_no_match stderr 'no names'

# The interpreter's handlers have no frames of their own, so following the frame pointer would skip `spin`.
profile "${flags[@]}" "${only_interpreter[@]}" tree.js 1500
plain_names stdout >plain
assert_stacks plain '^node[^;]*;.*;(heavy|light)' ".*;run;sortWith;${builtins}compare;(heavy|light);spin(;[^;]+)*" 100

start_node "${flags[@]}" tree.js wait
echo >&3
wait_for grep -qs waiting said
shows_blocked() {
    run 0 tapster --example waiting -x $pid
    tr '\n' ';' <stdout >joined
    plain_names joined | grep -Eq "read(_\\[i\\])?;.*;spin;heavy;compare;${builtins}sortWith;run;.*;node::Start;.*;_start;"
}
wait_for shows_blocked
exec 3>&-
kill $pid

# Without the flags the stacks are whole too, and tapster says once what is missing.
profile tree.js 300
assert_match stdout '^node[^;]*;_start;.*;v8::Function::Call;.*;\[unknown\] [0-9]+$'
grep 'no names' stderr >advice
assert_file advice <<END
tapster: warning: the code that Node generates in process $pid has no names; start it with ${flags[*]}
END
