# shellcheck shell=bash
# Disks for a test, which go away when it ends.

# make_scsi_disk [SCSI_DEBUG_OPTION...]: sets $disk to the name of a new disk in RAM.
# Debian builds scsi_debug only for x86-64, so the tests that use this say `on: guests x86_64`.
make_scsi_disk() {
    modprobe sd_mod
    modprobe scsi_debug delay=0 "$@"
    trap 'modprobe -r scsi_debug' EXIT
    wait_for compgen -G '/sys/bus/pseudo/drivers/scsi_debug/adapter0/host*/target*/*/block/*/diskseq' >found
    disk=$(basename "$(dirname "$(<found)")")
    # The first open waits for the kernel to read the partition table.
    wait_for dd if="/dev/$disk" of=/dev/null count=1 status=none
}

# Mounts a new file system on /dev/vda at ./disk. It has no journal, and so no I/O of its own.
mount_blank_disk() {
    mke2fs -qF -t ext2 -b 4096 -N 64 /dev/vda 8M >/dev/null
    mkdir disk
    mount -t ext2 /dev/vda disk
    trap 'umount disk' EXIT
}
