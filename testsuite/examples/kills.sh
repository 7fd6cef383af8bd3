# shellcheck shell=bash
# kills.stp prints the signal, the recipient and the result of each kind of call that sends a signal.

run 0 tapster --example kills -o report -c 'lives signal'
assert_empty stderr
victim=$(tail -n 1 stdout)
awk 'NR > 1 { $1 = ""; print substr($0, 2) }' report >signals
assert_file signals <<END
lives SIGWINCH $victim victim ok
lives SIGURG $victim victim ok
lives SIGCONT $victim victim ok
lives SIGCHLD $victim victim ok
lives SIGWINCH -$victim ok
lives SIGWINCH 4194304 ESRCH
stranger SIGWINCH $victim victim EPERM
lives SIGURG $victim victim ok
lives SIGKILL $victim victim ok
END

# In a pid namespace the sender uses other ids. The alias gives those of the host.
run 0 tapster -o report -c 'unshare --pid --fork --mount-proc lives signal' -e '
    probe signal_request { if (in_target() && recipient == "victim") println(pid2execname(recipient_pid)) }'
assert_equal 'victim victim victim victim victim victim' "$(head -n 6 report | xargs)"

run 0 tapster --example kills -G failed=1 -G signal=28 -o report -c 'lives signal'
assert_equal 'RESULT ESRCH EPERM' "$(awk '{ print $NF }' report | xargs)"
