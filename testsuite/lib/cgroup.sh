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

# peak_memory OUTPUT COMMAND...: runs the command in a cgroup of its own, with its standard output in that file.
# If it succeeds, prints the most KiB that it held at once. The kernel charges BPF maps to the cgroup too.
peak_memory() (
    root=$(mktemp -d)
    mount -t cgroup2 none "$root" || exit
    group=$root/measured-$BASHPID
    trap 'rmdir "$group"; umount "$root"; rmdir "$root"' EXIT
    echo +memory >"$root/cgroup.subtree_control"
    mkdir "$group"
    (echo "$BASHPID" >"$group/cgroup.procs" && exec "${@:2}" >"$1") || exit
    echo $(($(<"$group/memory.peak") / 1024))
)
