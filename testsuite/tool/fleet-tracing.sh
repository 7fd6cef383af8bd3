# shellcheck shell=bash
# Two hosts trace a command each, and the totals are exact.
# shellcheck disable=SC2016

# shellcheck source=testsuite/lib/sshd.sh
. "$TOP/testsuite/lib/sshd.sh"
trap stop_servers EXIT
start_servers one two

run 0 tapster --remote one --remote two -c 'getsids 300' -e '
    global calls, numbers
    probe kernel.trace("sys_enter") { if ($id == '"$SYS_GETSID"' && pid() == target()) { calls[execname()]++; numbers <<< $id } }'
assert_match stdout '^all: calls\["getsids"\]=600$'
assert_match stdout "^all: numbers @count=600 @min=$SYS_GETSID @max=$SYS_GETSID @sum=$((600 * SYS_GETSID)) @avg=$SYS_GETSID\$"
assert_match stdout '^all: +(64|128) \|@+ +600$'
