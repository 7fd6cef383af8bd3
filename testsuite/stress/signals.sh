# shellcheck shell=bash
# cpus: 4
# timeout: 400
# A signal at any stage ends the run with a true report or before it began, and nothing is left behind.
cp "$(command -v storm)" traced
script='global n
probe begin { println("begun") }
probe syscall.getpgid, vfs.read.return, timer.profile,
      process("./traced").function("call") { n++ }
probe end { println(n >= 0 ? "ended" : "") }'

# A command that was let go at the last moment may take its name only later.
is_clean() {
    pkill -KILL -x traced || true
    [[ $(bpf_objects) == '0 0 0' ]] && ! pgrep -x 'tapster|traced' >/dev/null
}
# The kernel may still be freeing the programs of an earlier test.
wait_for is_clean

# Whether the command's code is as in its file, with no breakpoint in it.
is_unpatched() {
    local pid range offset
    pid=$(pgrep -x traced)
    read -r range _ offset _ < <(grep 'r-xp.*/traced$' "/proc/$pid/maps")
    local start=$((16#${range%-*})) end=$((16#${range#*-}))
    dd if="/proc/$pid/mem" bs=4096 skip=$((start / 4096)) count=$(((end - start) / 4096)) status=none |
        cmp -s -n $((end - start)) - traced 0 $((16#$offset))
}
is_patched() { pgrep -x traced >/dev/null && grep -q 'r-xp.*/traced$' "/proc/$(pgrep -x traced)/maps" && ! is_unpatched; }

# The stages are told by the lines of -v: compiling, arming, begin probes, tracing.
for signal in INT TERM HUP KILL; do
    for stage in '' 'compiled the script' 'armed the probes' 'ran the begin probes'; do
        [[ $signal == INT || $signal == KILL || $stage == *probes ]] || continue
        : >stderr
        env --default-signal=INT tapster -v -e "$script" -c './traced 1 1000000000' >stdout 2>stderr &
        tracer=$!
        [[ -z $stage ]] || wait_for grep -q "$stage" stderr
        wait_for grep -qx tapster /proc/$tracer/comm
        [[ $stage != *begin* || $(bpf_objects) != '0 0 0' ]] || fail 'the count misses what is loaded'
        [[ $signal$stage != KILL*begin* ]] || wait_for is_patched
        kill -$signal $tracer
        wait $tracer || true
        [[ $signal$stage != KILL*begin* ]] || wait_for is_unpatched
        if [[ $signal != KILL && ( -s stdout || $stage == *begin* ) ]]; then
            assert_file stdout <<<$'begun\nended'
        fi
        # A command that was let go lives on, as under stap, but is never left stopped.
        assert_equal '' "$(pgrep -x -r T,t traced || true)"
        wait_for is_clean
    done
done
