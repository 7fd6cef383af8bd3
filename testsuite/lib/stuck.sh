# shellcheck shell=bash
# For tests of threads that were stuck before tapster started.

# is_stuck PID COUNT [STATE]: that many of its threads sleep, and none has run since the last call. The state is S by
# default, since a thread in D may only be waiting for a page of its program.
is_stuck() {
    local previous=${switches_seen:-}
    switches_seen=$(cat "/proc/$1"/task/*/status | grep -E '^State|ctxt_switches')
    [[ $switches_seen == "$previous" ]] && (($(grep -cE "^State:.${3:-S}" <<<"$switches_seen") == $2))
}

# Starts the workload "deadlock" as $stuck, with its input on descriptor 3. Sets $left, $right, $reader and $handler to
# the ids of its threads; the file `threads` has what they printed.
start_deadlock() {
    mkfifo input
    exec 3<>input
    deadlock <&3 >threads &
    stuck=$!
    trap 'kill -KILL $stuck' EXIT
    wait_for grep -q '^left' threads
    wait_for grep -q '^right' threads
    wait_for is_stuck "$stuck" 5
    local name
    for name in left right reader handler; do
        printf -v "$name" %s "$(awk -v name=$name '$1 == name { print $2 }' threads)"
    done
}

# block_of THREAD: its paragraph in the output of waiting.stp, as one line with repeated frames counted.
block_of() {
    awk -v RS= -v thread="$1" '$0 ~ "^[^\n]*, thread " thread " of"' stdout | uniq -c |
        awk '{ count = $1; sub(/^ *[0-9]+ /, ""); printf "%s%s|", $0, (count > 1 ? "*" count : "") } END { print "" }'
}
