# shellcheck shell=bash
# A writer that a frozen file system has held since before the run comes first, and the next command shows its wait.
# shellcheck source=testsuite/lib/triage.sh
. "$TOP/testsuite/lib/triage.sh"
# shellcheck source=testsuite/lib/disk.sh
. "$TOP/testsuite/lib/disk.sh"
mount_blank_disk
fsfreeze --freeze disk
trap 'fsfreeze --unfreeze disk; wait; umount disk; remove_cgroups' EXIT

touch disk/file &
writer=$!
wait_for grep -q percpu_rwsem_wait /proc/$writer/wchan
triage 2
assert_first kernel "$writer touch +[0-9]+ ms"
assert_equal "   Next: tapster --example waiting -x $writer -T 10" "$(grep -m 1 Next: report)"
run 0 tapster --example waiting -x $writer -T 10
assert_match stdout percpu_rwsem_wait
