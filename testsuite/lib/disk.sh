# shellcheck shell=bash disable=SC2034,SC2317
# Disks for a test, which go away when it ends.

# make_null_disk SETTING=VALUE...: sets $disk to the name of a new disk of null_blk. $disk_settings is its directory in
# configfs. A test that sets its own trap must call remove_disk.
make_null_disk() {
    local setting
    modprobe null_blk nr_devices=0
    mount_configfs
    disk=nullb0 disk_settings=/sys/kernel/config/nullb/nullb0
    mkdir $disk_settings
    remove_disk() { rmdir "$disk_settings" && modprobe -r null_blk; }
    trap remove_disk EXIT
    for setting in size=8 "$@" power=1; do
        echo "${setting#*=}" >"$disk_settings/${setting%%=*}"
    done
}

# make_scsi_debug_disk [OPTION...]: likewise for scsi_debug, which can fake faults. Debian builds it only for x86-64.
make_scsi_debug_disk() {
    modprobe sd_mod
    modprobe scsi_debug delay=0 "$@"
    remove_disk() { modprobe -r scsi_debug; }
    trap remove_disk EXIT
    find_scsi_disk '/sys/bus/pseudo/drivers/scsi_debug/adapter0'
}

# Likewise for a SCSI disk in RAM that the kernel's own target serves.
make_scsi_disk() {
    local target=/sys/kernel/config/target
    modprobe -a sd_mod target_core_mod tcm_loop
    mount_configfs
    disk_store=$target/core/rd_mcp_0/disk disk_port=$target/loopback/naa.5001405000000001/tpgt_0
    mkdir -p $disk_store $disk_port/lun/lun_0
    echo rd_pages=2048 >$disk_store/control
    echo 1 >$disk_store/enable
    echo naa.5001405000000002 >$disk_port/nexus
    ln -s $disk_store $disk_port/lun/lun_0/disk
    remove_disk() {
        rm "$disk_port/lun/lun_0/disk"
        rmdir "$disk_port/lun/lun_0" "$disk_port" "${disk_port%/*}" "$disk_store" "${disk_store%/*}"
    }
    trap remove_disk EXIT
    find_scsi_disk '/sys/bus/tcm_loop_bus/devices/tcm_loop_adapter_*'
}

mount_configfs() {
    mountpoint -q /sys/kernel/config || mount -t configfs none /sys/kernel/config
}

# find_scsi_disk ADAPTER: waits for the disk of that adapter, and sets $disk.
find_scsi_disk() {
    wait_for compgen -G "$1/host*/target*/*/block/*/diskseq" >found
    disk=$(basename "$(dirname "$(<found)")")
    # The first open waits for the kernel to read the partition table.
    wait_for dd if="/dev/$disk" of=/dev/null count=1 status=none
}

# Gives $disk a partition that starts at sector 32, and sets $partition to its name.
add_partition() {
    addpart "/dev/$disk" 1 32 8192
    partition=$(basename "/sys/block/$disk/$disk"*1)
}

# Mounts a new file system on /dev/vda at ./disk. It has no journal, and so no I/O of its own.
mount_blank_disk() {
    mke2fs -qF -t ext2 -b 4096 -N 64 /dev/vda 8M >/dev/null
    mkdir disk
    mount -t ext2 /dev/vda disk
    trap 'umount disk' EXIT
}
