# shellcheck shell=bash
# mounts.stp prints the calls of the old interface and of the new, with the caller's namespace.

mkdir point
run 0 tapster "$TOP/examples/io/mounts.stp" -o report -c 'file_work mounts'
assert_empty stderr
sed -En "s/^ *[0-9]+ file_work +$(<stdout) +[0-9]+ (\w+) +/\1 /p" report >calls
assert_file calls <<'END'
0 mount("none", "/", "none", MS_REC|MS_PRIVATE, "")
0 mount("old", "point", "tmpfs", MS_NOEXEC, "size=1m")
0 umount("point", MNT_DETACH)
EINVAL umount("point", MNT_DETACH)
3 fsopen("tmpfs", 0x0)
0 fsconfig(3, FSCONFIG_SET_STRING, "size", "2m")
0 fsconfig(3, FSCONFIG_CMD_CREATE)
4 fsmount(3, 0x0, 0x0)
0 move_mount(4, "", AT_FDCWD, "point", 0x4)
END
