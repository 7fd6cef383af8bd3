# shellcheck shell=bash disable=SC2016
# A page of a block device on its way through the cache, and the inode behind a write to the middle of a folio.
# shellcheck source=testsuite/lib/disk.sh
. "$TOP/testsuite/lib/disk.sh"

make_null_disk blocksize=4096 memory_backed=1
mke2fs -qF -t ext4 -O ^has_journal -b 4096 -N 64 /dev/vda 8M >/dev/null
mkdir disk
mount /dev/vda disk
trap 'umount disk; remove_disk' EXIT
dd if=/dev/zero of=disk/data bs=64k count=1 conv=fsync status=none
cat >workload <<END
use_pages /dev/$disk disk/data
sync disk/data
dd if=/dev/zero of=disk/data bs=4k seek=3 count=1 conv=notrunc,fsync status=none
END
run 0 tapster -c 'sh workload' -G wanted="$(stat -c %i disk/data)" -e '
  global wanted
  @define on_device %( if (execname() != "use_pages" || $folio->mapping->host->i_sb->s_magic != 0x62646576) next %)
  @define on_file %( if (devname != "vda" || ino != wanted) next %)
  @define ours %( if (execname() != "use_pages") next %)
  probe vfs.__add_to_page_cache, vfs.__set_page_dirty_buffers { @on_device; printdln(" ", name, index, size, units) }
  probe vfs.__set_page_dirty_buffers.return { @on_device; if (size) printdln(" ", name, "=", retstr, size) }
  probe vfs.add_to_page_cache.return, vfs.__add_to_page_cache.return {
    if ($mapping->host->i_sb->s_magic == 0x62646576 && $index == 5) printdln(" ", pn(), retstr, size)
  }
  probe vfs.do_mpage_readpage, vfs.buffer_migrate_page { @ours; printdln(" ", name, index, size, units) }
  probe vfs.do_mpage_readpage.return { @ours; printdln(" ", name, "=", size, retstr =~ "^0xfff") }
  probe vfs.buffer_migrate_page.return { @ours; if (size) printdln(" ", name, "=", retstr, size) }
  probe vfs.do_sync_read { @ours; printdln(" ", name, len, size, units) }
  probe vfs.do_sync_read.return { @ours; printdln(" ", name, "=", size, ret) }
  probe generic.fop.open { @on_file; printdln(" ", name, filename, flag & 3, size) }
  probe generic.fop.splice_write { @on_file; printdln(" ", name, len, dev_major, dev_minor) }
  probe generic.fop.{open, splice_write}.return, generic.aop.writepages.return { @on_file; printdln(" ", name, "=", ret) }
  probe ioblock.request { if (ino == wanted) printdln(" ", name, execname(), bio_rw_str(rw), size) }'
assert_empty stderr
sort -u stdout >events
assert_file events <<'END'
do_mpage_readpage 5 1 pages
do_mpage_readpage = 1 1
do_sync_read 1 1 bytes
do_sync_read = 1 1
generic_file_open = 0
generic_file_open data 0 65536
generic_file_open data 1 65536
generic_file_open data 2 65536
generic_file_splice_write 100 254 0
generic_file_splice_write = 100
generic_writepages = 0
ioblock.request dd W 4096
ioblock.request sync W 4096
vfs.__add_to_page_cache.return 0 1
vfs.__set_page_dirty_buffers 5 1 pages
vfs.__set_page_dirty_buffers = 1 1
vfs.add_to_page_cache 5 1 pages
vfs.add_to_page_cache.return 0 1
vfs.buffer_migrate_page 5 1 pages
vfs.buffer_migrate_page = 0 1
END
