# shellcheck shell=bash
# A leak and memory pressure each come first, and the next command shows them.
# shellcheck source=testsuite/lib/triage.sh
. "$TOP/testsuite/lib/triage.sh"

stage leaker
triage 2
assert_first growth "$culprit leaker +[0-9]+ KiB more, now +[0-9]+ KiB"
assert_next "memory-leaks -x $culprit" '\<leak$'

# Without swap, the cgroup cannot get below this limit. So each allocation reclaims in vain, and is then delayed.
stage hoarder
echo $(($(<$cgroups/hoarder/memory.current) * 95 / 100)) >$cgroups/hoarder/memory.high
triage 2
assert_first memory "$culprit hoarder +[0-9]+ ms"
assert_next "reclaim -x $culprit" '^hoarder +[1-9]'
