# shellcheck shell=bash disable=SC2016
# Each operation on a file of three pages, through the virtual file system and the page cache.
# shellcheck source=testsuite/lib/disk.sh
. "$TOP/testsuite/lib/disk.sh"

mount_blank_disk
touch disk/data
# Pages that were added on another CPU would be removed after the others.
run 0 tapster -c 'taskset 1 use_file disk/data' -G wanted="$(stat -c %i disk/data)" -e '
  global wanted
  @define ours %( if (devname != "vda" || dev != MKDEV(254, 0) || ino != wanted) next %)
  probe vfs.open { @ours; printdln(" ", name, pathname, cred == task_current()->cred) }
  probe vfs.open.return { @ours; printdln(" ", name, "=", ret, retstr, pathname) }
  probe vfs.readv { @ours; printdln(" ", name, bytes_to_read, vlen, kernel_long(pos), pathname) }
  probe vfs.writev { @ours; printdln(" ", name, bytes_to_write, vlen, kernel_long(pos), user_long(vec + 8)) }
  probe vfs.readv.return { @ours; printdln(" ", name, "=", bytes_read, error) }
  probe vfs.writev.return { @ours; printdln(" ", name, "=", bytes_written, error) }
  probe vfs.do_sync_write, vfs.do_sync_write.return { @ours; printdln(" ", name, len, size, units) }
  probe vfs.{add_to_page_cache, remove_from_page_cache} { @ours; printdln(" ", name, index, size, units) }
  probe generic.fop.read_iter { @ours; printdln(" ", name, pos, count, buf != 0) }
  probe generic.fop.read_iter.return { @ours; printdln(" ", name, "=", size) }
  probe generic.fop.splice_read { @ours; printdln(" ", name, len, dev_major, dev_minor) }
  probe generic.fop.splice_read.return { @ours; printdln(" ", name, "=", size) }
  probe generic.aop.writepages { @ours; printdln(" ", name, nr_to_write > 3) }
  probe ioblock.request { if (ino == wanted) printdln(" ", name, bio_rw_str(rw), size) }'
assert_empty stderr
# Linux 6.1 splices by way of a read into the pipe.
sed "s|$PWD||" stdout | grep -Ev '^generic_file_read_iter (8192 100 0|= 100)$' >events
assert_file events <<'END'
vfs.open /disk/data 1
vfs.open = 0 0 /disk/data
do_sync_write 4096 4096 bytes
vfs.add_to_page_cache 0 1 pages
do_sync_write 4096 4096 bytes
vfs.writev 8192 2 4096 4096
vfs.add_to_page_cache 1 1 pages
vfs.add_to_page_cache 2 1 pages
vfs.writev = 8192 0
generic_writepages 1
ioblock.request W 12288
generic_writepages 0
vfs.remove_from_page_cache 0 1 pages
vfs.remove_from_page_cache 1 1 pages
vfs.remove_from_page_cache 2 1 pages
vfs.readv 8192 2 0 /disk/data
generic_file_read_iter 0 8192 1
vfs.add_to_page_cache 0 1 pages
vfs.add_to_page_cache 1 1 pages
vfs.add_to_page_cache 2 1 pages
ioblock.request R 12288
generic_file_read_iter = 8192
vfs.readv = 8192 0
generic_file_splice_read 100 254 0
generic_file_splice_read = 100
END

# Simpler file systems use more of the generic operations.
mkdir ram
mount -t ramfs ram ram
trap 'umount disk ram' EXIT
run 0 tapster -c 'use_file ram/data' -G wanted="$(stat -c %d ram)" -e '
  global wanted
  @define ours %( if (dev != usrdev2kerndev(wanted)) next %)
  probe generic.fop.llseek { @ours; printdln(" ", name, offset, whence, whence_str, maxbyte > 0) }
  probe generic.fop.write_iter { @ours; printdln(" ", name, pos, count, units) }
  probe generic.fop.mmap { @ours; printdln(" ", name, vm_end - vm_start, vm_flags & 3) }
  probe generic.fop.{llseek, write_iter, mmap}.return { @ours; printdln(" ", name, "=", retstr) }'
assert_empty stderr
assert_file stdout <<'END'
generic_file_write_iter 0 4096 bytes
generic_file_write_iter = 4096
generic_file_write_iter 4096 8192 bytes
generic_file_write_iter = 8192
generic_file_llseek -12288 1 SEEK_CUR 1
generic_file_llseek = 0
generic_file_mmap 8192 1
generic_file_mmap = 0
END
