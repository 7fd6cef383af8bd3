# shellcheck shell=bash
# Runs the tools of Debian's bpftrace packages under a staged load, and reduces their output to what two runs share.
# shellcheck source=testsuite/lib/peers.sh
. "$TOP/testsuite/lib/peers.sh"

# choose_release 0.17|newest: sets $tools to the directory of its tools, and $bpftrace to its command.
# shellcheck disable=SC2034
choose_release() {
    tools=/usr/sbin bpftrace=(/usr/bin/bpftrace)
    [[ $1 == 0.17 ]] || { tools=$peers/usr/sbin && read -ra bpftrace < <(peer_command bpftrace); }
    mountpoint -q /sys/kernel/tracing || mount -t tracefs tracefs /sys/kernel/tracing
    modprobe -a xfs raid0
}

make_array() {
    local md=/sys/block/md0/md
    echo md0 >/sys/module/md_mod/parameters/new_array
    echo none >$md/metadata_version
    echo raid0 >$md/level
    echo 65536 >$md/chunk_size
    echo 1 >$md/raid_disks
    cat /sys/block/vda/dev >$md/new_dev
    echo 0 >$md/dev-vda/slot
    echo active >$md/array_state
}

# set_stage TOOL: makes the devices that its load needs. clear_stage removes them.
set_stage() {
    clear_stage() { :; }
    case $1 in
    mdflush)
        make_array
        clear_stage() { echo clear >/sys/block/md0/md/array_state; }
        ;;
    oomkill)
        mount -t cgroup2 none /sys/fs/cgroup
        echo +memory >/sys/fs/cgroup/cgroup.subtree_control
        mkdir /sys/fs/cgroup/small
        echo 16M >/sys/fs/cgroup/small/memory.max
        clear_stage() { rmdir /sys/fs/cgroup/small && umount /sys/fs/cgroup; }
        ;;
    swapin)
        mkswap -q /dev/vda 2>/dev/null
        swapon /dev/vda
        clear_stage() { swapoff /dev/vda; }
        ;;
    writeback | xfsdist)
        mkfs.xfs -qf /dev/vda
        mkdir -p disk
        mount -t xfs /dev/vda disk
        clear_stage() { umount disk; }
        ;;
    esac
}

# trace_load TOOL TRACER...: leaves what the tool prints in the files output and errors, and returns its status.
trace_load() {
    : >output
    "${@:2}" -q -c "/bin/bash $TOP/testsuite/lib/tool-load $1" "$tools/$1.bt" >output 2>errors
}
