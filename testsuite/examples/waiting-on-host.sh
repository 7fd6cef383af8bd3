# shellcheck shell=bash disable=SC2154
# Without a target, waiting.stp finds the threads in an uninterruptible sleep. A process that hangs with the lock of its
# address space taken, as ps then does, does not hold it up.

# shellcheck source=testsuite/lib/stuck.sh
. "$TOP/testsuite/lib/stuck.sh"
modprobe ext4
mkfs.ext4 -qF /dev/vda
mkdir disk
mount /dev/vda disk
head -c 4096 /dev/zero >disk/file
mkfifo input
exec 3<>input
frozen-mapping disk/file <&3 >mapped &
hung=$!
trap 'fsfreeze -u disk; wait $hung; umount disk' EXIT
wait_for test -s mapped
fsfreeze -f disk
echo >&3
wait_for is_stuck "$hung" 2 D

for target in '' "$hung"; do
    run 0 timeout -s KILL 90 tapster --example waiting ${target:+-x "$target"}
    for thread in "/proc/$hung"/task/*; do block_of "${thread##*/}"; done >blocks
    assert_match blocks "thread $hung of process $hung: D for .*[|]in munmap[(].*munmap_.k.*[|].truncated.[|]$"
    assert_match blocks "of process $hung: D for [0-9.]+ s[|].*ext4_page_mkwrite.*[|].truncated.[|]$"
    assert_match stderr '2 backtraces'
    assert_match stderr "cannot read the memory of process $hung: one of its threads hangs with the lock"
done

run 0 tapster -e 'probe thread.now { if (pid() <= 2) printdln(" ", pid(), state, name != "", backtrace() != "", ubacktrace() != "") }'
assert_file stdout <<END
1 S 1 1 1
2 S 0 1 0
END
