# shellcheck shell=bash
# A script sees all of its command, from the execve on, and nothing of tapster's waiting.
# shellcheck disable=SC2016

run 0 tapster -c trigger -e '
    global first = -1, last, entered, returned
    probe kernel.trace("sys_enter") { if (pid() == target()) { if (!entered++) first = $id; last = $id } }
    probe kernel.trace("sys_exit") { if (pid() == target()) returned++ }
    probe end { println(first, " ", last, " ", entered - returned) }'
assert_file stdout <<<"$SYS_EXECVE $SYS_EXIT_GROUP 1"
assert_empty stderr
