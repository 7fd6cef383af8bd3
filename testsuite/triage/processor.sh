# shellcheck shell=bash
# A CPU hog, a crowded run queue and a throttled cgroup each come first, and the next command shows them.
# shellcheck source=testsuite/lib/triage.sh
. "$TOP/testsuite/lib/triage.sh"

stage hog
triage 2
assert_first cpu "$culprit hog +[0-9]+ ms in thread $culprit"
assert_next "oncpu -x $culprit" '^hog;.*;spin '

stage crowd
echo 10 >$cgroups/crowd/cpu.weight # which lets tapster start sooner
triage 2
assert_first run-queue "$culprit crowd +[0-9]+ ms"
assert_next "run-queue-latency -x $culprit" '^ *[0-9]+ crowd '

mkdir $cgroups/hog
echo 10000 100000 >$cgroups/hog/cpu.max
stage hog
triage 1 --cgroup /hog
assert_match report '^Watched cgroup /hog for '
assert_first throttling "$culprit hog +[0-9]+ ms of CPU time in /hog"
assert_next "cpu-throttling --cgroup /hog -x $culprit" ' /hog$'
