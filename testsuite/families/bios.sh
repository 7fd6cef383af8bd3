# shellcheck shell=bash disable=SC2016
# A bio ends once, after all of its parts, and with the size and the sector that it started with.
# The disk takes 8 KiB at a time and cannot read sector 4660, and the kernel hides its addresses.
# shellcheck source=testsuite/lib/disk.sh
. "$TOP/testsuite/lib/disk.sh"

# Only scsi_debug finishes its commands in any order, and arm64 lacks it.
if [[ $ARCH == x86_64 ]]; then
    make_scsi_debug_disk lbpu=1
    options=/sys/bus/pseudo/drivers/scsi_debug
    echo 1 >$options/random
    echo 20000000 >$options/ndelay
    spoil_sector="echo 2 >$options/opts" error=-61
else
    make_null_disk memory_backed=1 discard=1 irqmode=2 completion_nsec=20000000
    spoil_sector="echo +4660-4660 >$disk_settings/badblocks" error=-5
fi
add_partition
echo 8 >"/sys/block/$disk/queue/max_sectors_kb"
modprobe -a dm_mod dm_zero
printf '%s\n' '0 8 zero' '8 8 zero' '16 100 zero' | dmsetup create --noudevsync pieces
mkdir cgroups
mount -t cgroup2 none cgroups
echo +io >cgroups/cgroup.subtree_control
mkdir cgroups/slow
sysctl -q kernel.kptr_restrict=2
trap 'sysctl -q kernel.kptr_restrict=0; rmdir cgroups/slow; umount cgroups
      dmsetup remove --noudevsync pieces; remove_disk' EXIT

cat >workload <<END
ring_io fixed /dev/$partition 2 4096
dd if=/dev/$partition of=/dev/null bs=128k skip=1 count=2 iflag=direct status=none
blkdiscard -f -o 65536 -l 32768 /dev/$disk 2>/dev/null
dd if=/dev/dm-0 of=/dev/null bs=12k count=1 iflag=direct status=none
$spoil_sector
dd if=/dev/$disk of=/dev/null bs=64k skip=$((4656 * 512)) count=1 iflag=direct,skip_bytes 2>/dev/null
echo "$(<"/sys/block/$disk/dev") wbps=8192" >cgroups/slow/io.max
echo \$\$ >cgroups/slow/cgroup.procs
dd if=/dev/zero of=/dev/$disk bs=8k seek=100 count=1 oflag=direct status=none
END
run 0 tapster -c 'sh workload' -e '
  global began, unfinished
  // blkdiscard looks for signatures through the page cache.
  probe ioblock.request {
    if (execname() == "blkdiscard" && !(opf & 1)) next
    began[$bio] = local_clock_ms()
    printdln(" ", name, devname, rw, sector, size)
  }
  probe ioblock.end {
    if (!($bio in began)) next
    printdln(" ", name, devname, rw, sector, size, bytes_done, error, $bio->bi_opf == opf)
    if (size > 32768 && unfinished) println("too early")
    delete began[$bio]
  }
  probe kernel.trace("block_bio_queue") { if ($bio->bi_iter->bi_size > 32768) unfinished = $bio->bi_iter->bi_size }
  probe kernel.trace("block_rq_complete") { unfinished = unfinished > $nr_bytes ? unfinished - $nr_bytes : 0 }
  probe ioblock.end { if (size == 131072) println("a second probe sees ", sector) }
  probe ioblock_trace.request { if (sector == 1600) println("throttled ", local_clock_ms() - began[$bio] > 300) }
  probe ioblock_trace.end { printdln(" ", name, devname, rw, sector, size, bytes_done, error, q == $q) }'
assert_empty stderr
sed "s/$partition/sda1/; s/$disk/sda/" stdout | sort >events
assert_file events <<END
a second probe sees 256
a second probe sees 512
ioblock.end dm-0 0 0 12288 12288 0 1
ioblock.end sda 0 4656 65536 0 $error 1
ioblock.end sda 1 1600 8192 8192 0 1
ioblock.end sda 3 128 32768 32768 0 1
ioblock.end sda1 0 0 4096 4096 0 1
ioblock.end sda1 0 256 131072 131072 0 1
ioblock.end sda1 0 512 131072 131072 0 1
ioblock.end sda1 0 8 4096 4096 0 1
ioblock.end sda1 1 0 4096 4096 0 1
ioblock.end sda1 1 8 4096 4096 0 1
ioblock.request dm-0 0 0 12288
ioblock.request sda 0 4656 65536
ioblock.request sda 1 1600 8192
ioblock.request sda 3 128 32768
ioblock.request sda1 0 0 4096
ioblock.request sda1 0 256 131072
ioblock.request sda1 0 512 131072
ioblock.request sda1 0 8 4096
ioblock.request sda1 1 0 4096
ioblock.request sda1 1 8 4096
ioblock_trace.end dm-0 0 0 12288 12288 0 1
throttled 1
END

# The notes on different bios do not share a lock.
run 0 tapster -p3 -e 'probe ioblock.end { println(size) }'
assert_match stdout '^global sizes: in a shard for each hash, by key 1$'
