# shellcheck shell=bash
# The commands on the pages about running, export, fleets and bpftrace.
# timeout: 300
# shellcheck disable=SC2016

# shellcheck source=testsuite/lib/manual.sh
. "$TOP/testsuite/lib/manual.sh"
# shellcheck source=testsuite/lib/sshd.sh
. "$TOP/testsuite/lib/sshd.sh"
trap stop_servers EXIT
start_servers web1 web2
end_runs_with -T 0.1
echo 'probe begin { println(argc) }' >script.stp
# The pages use make only as a command to trace, and Go only to view a profile. The arm64 guest has neither.
ln -s /bin/true bin/make
[[ $ARCH == x86_64 ]] || ln -s /bin/true bin/go
export pid=$$
# A profile of the whole guest may sample any code, also some that cannot be unwound.
# shellcheck disable=SC2034
tolerated='^tapster: warning: [0-9] backtraces? cut short where the caller could not be found'
for page in running export fleet bpftrace; do
    follow_page $page
    assert_between 1 99 "$commands_run"
done
