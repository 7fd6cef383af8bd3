# shellcheck shell=bash disable=SC2016
# on: host
# A reader that takes nothing holds up neither the end of tracing nor the metrics, and a signal gets a word.

# The command calls getsid once for each line that it is sent.
mkfifo calls output
perl -e '$| = 1; while (<STDIN>) { syscall('"$SYS_GETSID"', 0); print "done\n" }' <calls >answers &
caller=$! tracer=$!
trap 'kill -KILL $tracer $caller 2>/dev/null || true' EXIT
exec 3>calls
has_answered() { (($(wc -l <answers) == $1)); }
call() {
    local total=$(($(wc -l <answers) + $1))
    seq "$1" >&3
    wait_for has_answered $total
}
script='global calls
    probe timer.ms(20) { if (!filled++) { for (i = 0; i < 900; i++) printf("%400d\n", i); warn("full") } }
    global filled
    probe syscall.getsid { if (pid() == target()) calls++ }
    probe end { printf("calls %d\n", calls) }'

# stall OPTION...: starts a run whose pipe is full. Descriptor 4 reads it.
stall() {
    rm -f stderr
    tapster -DMAXACTION=10000 -x $caller -e "$script" "$@" >output 2>stderr 3>&- &
    tracer=$!
    exec 4<output
    wait_for grep -qs full stderr
}

for ending in -T2 '-Eprobe timer.s(2) { exit() }'; do
    stall "$ending"
    sleep 4
    call 100
    cat <&4 >stdout
    wait $tracer
    assert_equal 901 "$(wc -l <stdout)"
    assert_equal 'calls 0' "$(tail -n 1 stdout)"
done

port=$(perl -MIO::Socket::INET -e 'print IO::Socket::INET->new(Listen => 1, LocalAddr => "127.0.0.1")->sockport')
stall --metrics "$port"
call 7
curl -sm 20 "http://127.0.0.1:$port/metrics" >stdout
assert_match stdout '^tapster_calls 7$'
kill $tracer
cat <&4 >stdout
wait $tracer
assert_equal 'calls 7' "$(tail -n 1 stdout)"

stall
kill $tracer
wait_for grep -q 'tracing has stopped, but its output still waits to be read' stderr
kill $tracer
status=0
wait $tracer || status=$?
assert_equal 1 $status
assert_match stderr "error: $((900 * 401 + 8 - $(wc -c <&4))) bytes of output were lost"
