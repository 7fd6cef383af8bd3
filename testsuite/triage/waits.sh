# shellcheck shell=bash
# A slow disk, a storm of fsyncs and a contended mutex each come first, and the next command shows them.
# shellcheck source=testsuite/lib/triage.sh
. "$TOP/testsuite/lib/triage.sh"
# shellcheck source=testsuite/lib/disk.sh
. "$TOP/testsuite/lib/disk.sh"
make_null_disk irqmode=2 completion_nsec=50000000
trap 'remove_cgroups; remove_disk' EXIT

stage reader "/dev/$disk"
triage 2
assert_first disk "$culprit reader +[0-9]+ ms"
assert_next "block-top -x $culprit" "$culprit reader .*$disk"

stage syncer "/dev/$disk"
triage 2
assert_first fsync "$culprit syncer +[0-9]+ ms"
assert_next "syncs -x $culprit" "$culprit syncer .*fsync"

stage locker
triage 2
assert_first locks "$culprit locker +[0-9]+ ms"
assert_next "mutex-contention -x $culprit" hold_mutex
