# shellcheck shell=bash
# For tests that compare a folded profile with a known call tree.

# assert_stacks PROFILE WITHIN RIGHT LEAST: at least LEAST samples match the regular expression WITHIN, and 99% of
# those match RIGHT as a whole. Kernel frames are left out first.
assert_stacks() {
    local counts
    sed -E 's/;[^;]*_\[k\]//g' "$1" | grep -E -- "$2" >stacks-within || fail "no stack matches $2"
    grep -Evx -- "$3 [0-9]+" stacks-within >stacks-wrong || true
    mapfile -t counts < <(for file in stacks-within stacks-wrong; do awk '{ sum += $NF } END { print sum + 0 }' $file; done)
    echo "${counts[1]} of ${counts[0]} samples are not right"
    ((counts[0] >= $4)) || fail "only ${counts[0]} samples match $2"
    ((counts[1] * 100 <= counts[0])) || fail "${counts[1]} of ${counts[0]} stacks are wrong: $(head -n 5 stacks-wrong)"
}

# trace_to_end PID ARGUMENT...: once tapster's probes are armed, sends the process a line on descriptor 3 and then the
# end of its input. Stops tapster when the process has exited. Leaves the files stdout and stderr.
trace_to_end() {
    rm -f stderr
    tapster -x "$1" -s 64 -E 'probe input.line { warn("armed") }' "${@:2}" <<<'' >stdout 2>stderr 3>&- &
    local tracer=$!
    wait_for grep -qs armed stderr
    echo >&3
    [[ ! ${UNTIL_PRINTED-} ]] || wait_for grep -q "$UNTIL_PRINTED" stdout
    exec 3>&-
    wait "$1"
    kill -TERM $tracer
    wait $tracer
}
