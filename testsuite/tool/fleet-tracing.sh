# shellcheck shell=bash
# Two hosts trace a command each, and the totals are exact.
# timeout: 120
# shellcheck disable=SC2016

# shellcheck source=testsuite/lib/sshd.sh
. "$TOP/testsuite/lib/sshd.sh"
trap stop_servers EXIT
start_servers one two

run 0 tapster --remote one --remote two -c 'getsids 300' -e '
    global calls, numbers
    probe kernel.trace("sys_enter") { if ($id == 124 && pid() == target()) { calls[execname()]++; numbers <<< $id } }'
assert_match stdout '^all: calls\["getsids"\]=600$'
assert_match stdout '^all: numbers @count=600 @min=124 @max=124 @sum=74400 @avg=124$'
assert_match stdout '^all: +64 \|@+ +600$'
