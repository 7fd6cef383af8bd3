# shellcheck shell=bash
# Packet loss, a full backlog, a crash loop and failing calls each come first, and the next command shows them.
# shellcheck source=testsuite/lib/triage.sh
. "$TOP/testsuite/lib/triage.sh"

stage sender
tc qdisc add dev lo root netem loss 20%
triage 2
assert_first retransmits "$culprit sender +[0-9]+ segments on port 7070"
assert_next "tcp-retransmits -x $culprit" "$culprit sender .*:7070"
tc qdisc del dev lo root

# The clients send their requests again, which is only an effect.
stage listener
triage 2
assert_first backlog "$culprit listener +[0-9]+ requests on port 7070"
assert_next "tcp-backlog -x $culprit" "$culprit listener .*:7070"

stage supervisor
triage 2
assert_first crashes "- worker +[0-9]+ times killed by SIGSEGV, started by $culprit"
assert_next "exits -x $culprit" 'worker .*SEGV'

stage opener
triage 1
assert_first errors "$culprit opener +[0-9]+ times dup failed with EMFILE"
assert_next "errsnoop -x $culprit" 'opener +EMFILE +dup'

# Beside a flood of system calls, failures are watched for a while only, and the report says so.
stage opener
dd if=/dev/zero of=/dev/null bs=1 &
flood=$!
triage 4
kill $flood
assert_first errors "$culprit opener +[0-9]+ times dup failed with EMFILE"
assert_match report '^System calls were too frequent to watch for failures after the first [1-3] s\.$'
remove_cgroup opener
