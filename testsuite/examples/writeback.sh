# shellcheck shell=bash
# writeback.stp counts the pages that are dirtied and synced, and sees a writer throttled under a low limit.

mkfs.ext4 -qF /dev/vda
mkdir disk
mount /dev/vda disk
ratio=$(</proc/sys/vm/dirty_ratio)
trap 'echo $ratio >/proc/sys/vm/dirty_ratio; umount disk' EXIT

run 0 tapster "$TOP/examples/memory/writeback.stp" -c 'pages file disk/data'
assert_empty stderr
assert_match stdout '^writer +vda +200 +0 +0$'
assert_match stdout '^vda +sync +1 +200$'

sync
echo 262144 >/proc/sys/vm/dirty_bytes
run 0 tapster "$TOP/examples/memory/writeback.stp" \
    -c 'sh -c "dd if=/dev/zero of=disk/large bs=4k count=512 status=none; sync -f disk"'
assert_empty stderr
read -r _ _ dirtied pauses paused < <(grep '^dd  *vda ' stdout)
assert_equal 512 "$dirtied"
assert_between 1 100000 "$pauses"
assert_between "$pauses" $((200 * pauses)) "$paused"
assert_match stdout '^vda +background '
assert_equal 512 "$(awk '$1 == "vda" { sum += $4 } END { print sum }' stdout)"
