# shellcheck shell=bash
# Nothing stands out on a host with three healthy loads: a web server, a pool of idle threads, and a program that polls.
# shellcheck source=testsuite/lib/triage.sh
. "$TOP/testsuite/lib/triage.sh"
# shellcheck source=testsuite/lib/nginx.sh
. "$TOP/testsuite/lib/nginx.sh"

echo hello >page
start_nginx 7070
trap 'kill $master; remove_cgroups' EXIT
stage browser
stage pool
stage poller
triage 4
assert_match report '^Watched the host for '
assert_equal 'Nothing stands out.' "$(sed '1d; /^$/d; /^System calls were too frequent/d' report)"
assert_no_match stderr 'nothing to report'
# Each workload ends at its first surprise.
for load in browser pool poller; do
    assert_match $cgroups/$load/cgroup.events '^populated 1'
done
