# shellcheck shell=bash
# The variables of vfs.read and vfs.write, on a disk and after an error.

mkfs.ext4 -qF /dev/vda
mkdir disk
mount /dev/vda disk
trap 'umount disk' EXIT
touch disk/file

run 0 tapster -c 'sh -c "echo hello >disk/file; dd if=disk/file of=/dev/full bs=100 status=none; true" 2>/dev/null' -e '
  probe vfs.write, vfs.read {
    if (devname == "vda") printdln(" ", name, pathname, MAJOR(dev), MINOR(dev), ino)
  }
  probe vfs.read { if (devname == "vda") printdln(" ", bytes_to_read, kernel_long(pos)) }
  probe vfs.read.return { if (devname == "vda") printdln(" ", bytes_to_read, bytes_read, ret, retstr, user_string_n(buf, 5)) }
  probe vfs.write.return { if (pathname == "/dev/full") printdln(" ", devname, bytes_to_write, bytes_written, error, error_str) }'
where="$PWD/disk/file $(tr : ' ' </sys/block/vda/dev) $(stat -c %i disk/file)"
assert_file stdout <<END
vfs.write $where
vfs.read $where
100 0
100 6 6 6 hello
N/A 6 0 -28 ENOSPC
END
