# shellcheck shell=bash
# The commands on the pages about running, export and fleets.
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
ln -s /bin/true bin/make # the arm64 guest has none
for page in running export fleet; do
    follow_page $page
    assert_between 1 99 "$commands_run"
done
