# shellcheck shell=bash

# Makes ./cgroups/small, with 8 MiB of memory. It goes away when the test ends.
make_small_cgroup() {
    mkdir cgroups
    mount -t cgroup2 none cgroups
    trap 'rmdir cgroups/small; umount cgroups' EXIT
    echo +memory >cgroups/cgroup.subtree_control
    mkdir cgroups/small
    echo 8M >cgroups/small/memory.max
}
