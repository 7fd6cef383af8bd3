# shellcheck shell=bash disable=SC2016
# on: host guests
# timeout: 240
# A probe on one of libc's indirect functions fires in the version that the resolver chose, once for each call.
for function in memcpy strlen strcmp memset; do
    run 0 tapster -c string_calls -e 'global calls
        probe process.library("libc").function(@1) { calls += pointer_arg(1) == @var("buffer", @2) && ppfunc() == @1 }
        probe end { println(calls) }' $function "$(command -v string_calls)"
    printf '%s\n' 800 100 | assert_file stdout
    [[ $function != memcpy || $ARCH != x86_64 ]] || assert_match stderr "'memcpy' and 'memmove' are the same code"
    [[ $function != strlen ]] || assert_empty stderr
done

run 0 tapster -c string_calls -e 'global sevens
    probe process.library("libc").function("strlen").return { sevens += returnval() == 7 }'
assert_between 100 110 "$(sed -n 's/^sevens=//p' stdout)"

# Where the choice is not known, the point is refused: the old memcpy of another libc is no answer.
refused() {
    run 1 tapster "${@:2}" -e "probe $1 { println(1) }"
    assert_match stderr "error: '(memcpy|strlen)' only chooses, at load time"
}
cp "$(ldd "$(command -v string_calls)" | awk '/libc\.so/ { print $3 }')" libc.so.6
refused 'process("./libc.so.6").function("memcpy")' -c 'env LD_LIBRARY_PATH=. string_calls'
refused 'process.function("strlen")' -c string_calls_static
tunables=GLIBC_TUNABLES=glibc.cpu.hwcaps=-AVX2,-AVX512VL
refused 'process("string_calls").library("libc").function("strlen")' -c "env $tunables string_calls"
run 0 tapster -p2 -c string_calls_static -e 'probe process.function("str*") { }'
assert_match stderr 'warning: [0-9]+ of these sites (is|are) left out; .* only chooses, at load time'

# With -x it is read from the target, whatever that runs.
mkfifo input
counts_calls_in() {
    "${@:2}" wait <input >sum &
    program=$!
    exec 3>input
    wait_for grep -q pipe_read /proc/$program/wchan
    start_tracing -x $program -e "global calls
        probe $1.function(\"strlen\") { calls += user_string(pointer_arg(1), \"\") == \"seven..\" }"
    exec 3>&-
    wait $program
    stop_tracing
    assert_file stdout <<<calls=100
}
counts_calls_in process string_calls_static
counts_calls_in 'process.library("libc")' env LD_LIBRARY_PATH=. string_calls
counts_calls_in 'process.library("libc")' env $tunables string_calls
