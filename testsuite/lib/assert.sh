# shellcheck shell=bash disable=SC2034
# Assertions for shell tests. The first that fails, or any command that fails, ends the test.

set -Eeuo pipefail
trap 'echo "${BASH_SOURCE[0]##*/}:$LINENO: status $? from: $BASH_COMMAND" >&2' ERR

fail() {
    local frame=1 stream
    while [[ ${BASH_SOURCE[frame]} == "${BASH_SOURCE[0]}" ]]; do frame=$((frame + 1)); done
    echo "${BASH_SOURCE[frame]##*/}:${BASH_LINENO[frame - 1]}: $*" >&2
    for stream in stderr stdout; do
        if [[ -s $stream ]]; then
            echo "--- $stream" && head -n 30 $stream
        fi
    done >&2
    exit 1
}

# A machine that stalls makes timers fall behind, which tapster rightly reports. This takes that report out of the file
# stderr, and sets $LATE_TICKS to its count.
set_aside_late_ticks() {
    LATE_TICKS=0
    if [[ $(<stderr) =~ warning:\ ([0-9]+)\ timer\ ticks?\ left\ out ]]; then
        LATE_TICKS=${BASH_REMATCH[1]}
        sed -Ei '/warning: [0-9]+ timer ticks? left out/d' stderr
    fi
}

# run STATUS COMMAND...: keeps the command's output in the files stdout and stderr.
run() {
    local status=0
    "${@:2}" >stdout 2>stderr || status=$?
    ((status == $1)) || fail "status $status, expected $1, from: ${*:2}"
    set_aside_late_ticks
}

# assert_equal EXPECTED ACTUAL
assert_equal() {
    [[ $1 == "$2" ]] || fail "expected '$1', got '$2'"
}

# assert_between LEAST MOST ACTUAL
assert_between() {
    if [[ ! $3 =~ ^-?[0-9]+$ ]] || (($3 < $1 || $3 > $2)); then
        fail "expected $1 to $2, got '$3'"
    fi
}

# assert_file FILE, with the expected text on standard input
assert_file() {
    diff -au --label expected --label "$1" - "$1" >&2 || fail "$1 differs"
}

assert_empty() {
    [[ -e $1 && ! -s $1 ]] || fail "$1 is not empty"
}

# assert_match FILE REGEX
assert_match() {
    grep -aqE -e "$2" "$1" || fail "no line of $1 matches: $2"
}

# assert_no_match FILE REGEX
assert_no_match() {
    [[ -e $1 ]] || fail "$1 does not exist"
    if grep -aE -e "$2" "$1" >&2; then
        fail "a line of $1 matches: $2"
    fi
}

# wait_for COMMAND...: repeats the command until it succeeds, for at most two minutes.
wait_for() {
    local deadline=$((SECONDS + 120))
    until "$@"; do
        ((SECONDS < deadline)) || fail "waited in vain for: $*"
        sleep 0.05
    done
}

# start_tracing ARGUMENT...: starts tapster in the background, and returns once its probes fire.
# A begin probe would announce that too early, but input is read only once the run is under way.
# tapster gets none of the descriptors 3 to 5, so that a test can close pipes on them.
start_tracing() {
    rm -f stderr
    tapster -E 'probe input.line { warn("armed") }' "$@" <<<'' >stdout 2>stderr 3>&- 4>&- 5>&- &
    tracer=$!
    wait_for grep -qs -e armed -e error stderr
    assert_no_match stderr error
}

# stop_tracing [REGEX]: interrupts it, and checks that it ends well and reports nothing, or just one line that matches.
stop_tracing() {
    kill -TERM "$tracer"
    wait "$tracer" || fail "tapster ended with status $?"
    set_aside_late_ticks
    (($# == 0)) || assert_match stderr "$1"
    assert_equal 'WARNING: armed' "$(head -n -$# stderr)"
}

# Options for a run whose handlers keep a CPU busy. Waiting for a lock and the share of a CPU are both limited by the
# clock, which goes on while a guest's CPU is stalled.
PATIENT=(-DMAXTRYLOCK=20000 -DSTP_NO_OVERLOAD)

# What tests that name a system call by its number, its function, its registers or its flags need to know.
if [[ $ARCH == x86_64 ]]; then
    SYS_GETSID=124 SYS_GETPGID=121 SYS_GETPPID=110 SYS_EXECVE=59 SYS_EXECVEAT=322 SYS_EXIT_GROUP=231 SYS_MEMBARRIER=324
    SYS_PREFIX=__x64_sys_ SAVED_NUMBER=orig_ax SAVED_FIRST=di O_LARGEFILE=32768
else
    SYS_GETSID=156 SYS_GETPGID=155 SYS_GETPPID=173 SYS_EXECVE=221 SYS_EXECVEAT=281 SYS_EXIT_GROUP=94 SYS_MEMBARRIER=283
    SYS_PREFIX=__arm64_sys_ SAVED_NUMBER=syscallno SAVED_FIRST=orig_x0 O_LARGEFILE=131072
fi
