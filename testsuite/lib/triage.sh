# shellcheck shell=bash disable=SC2034
# For tests of --triage. Source it first. The test gets cgroups and a network namespace of its own.

# shellcheck source=testsuite/lib/network.sh
. "$TOP/testsuite/lib/network.sh"
# shellcheck source=testsuite/lib/containers.sh
. "$TOP/testsuite/lib/containers.sh"
echo +cpu +memory >$cgroups/cgroup.subtree_control
# From RAM, so that the workload never waits for the host's files.
cp "$(command -v incidents)" bin

# stage KIND [DISK]: starts the workload in the cgroup /KIND, and sets $culprit to its id.
stage() {
    staged=$1
    rm -f ready
    start_in_cgroup "$1" incidents "$@" >ready
    culprit=$!
    wait_for test -s ready
}

# triage SECONDS [OPTION...]: leaves the report in the file "report".
triage() {
    run 0 tapster --triage -G "duration=$1" "${PATIENT[@]}" "${@:2}"
    tee report <stdout
}

# assert_first KIND ROW: that finding leads, and the row of its first process matches the regular expression.
assert_first() {
    local lines
    mapfile -t lines <report
    [[ ${lines[2]-} == "1. $1: "* && ${lines[3]-} =~ ^\ *$2$ ]] || fail "the report does not start with $1: $2"
}

# assert_next OPTIONS REGEX: the first finding suggests that command, whose output has a line that matches. Ends the workload.
assert_next() {
    local command
    assert_equal "   Next: tapster --example $1 -T 10" "$(grep -m 1 Next: report)"
    read -ra command <<<"$1"
    run 0 tapster --example "${command[@]}" -T 1.5 "${PATIENT[@]}"
    assert_match stdout "$2"
    remove_cgroup "$staged"
}
