# shellcheck shell=bash
# on: host guests
# signals-by-pid.stp counts each signal under its sender and its recipient.

run 0 tapster "$TOP/examples/process/signals-by-pid.stp" -c signals
assert_empty stderr
awk '$5 ~ /USR1|KILL|WINCH/ { print $2, $1 == $3 ? "itself" : $4, $5, $6 }' stdout >counts
assert_file counts <<END
signals itself SIGUSR1 4
signals itself SIGWINCH 1
signals victim SIGKILL 1
signals victim SIGKILL 1
signals victim SIGKILL 1
END
assert_match stdout ' signals +SIGALRM +1$'
