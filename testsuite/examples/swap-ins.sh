# shellcheck shell=bash
# swap-ins.stp agrees with the kernel's own counter.

# zram writes at once, so a page that is swapped out does not linger in memory.
modprobe zram
trap 'swapoff /dev/zram0; modprobe -r zram' EXIT
echo 16M >/sys/block/zram0/disksize
mkswap -q /dev/zram0
swapon /dev/zram0
swapped_in() { sed -n 's/^pswpin //p' /proc/vmstat; }
before=$(swapped_in)
run 0 tapster --example swap-ins -c 'use_memory swap' -E 'probe swap.read { }'
assert_empty stderr
read -r _ pages kib < <(grep '^use_memory ' stdout)
assert_between 1 300 "$pages"
assert_equal $(($(swapped_in) - before)) "$pages"
assert_equal $((pages * $(getconf PAGESIZE) / 1024)) "$kib"
