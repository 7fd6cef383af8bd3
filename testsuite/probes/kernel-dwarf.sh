# shellcheck shell=bash disable=SC2016
# on: guests debuginfo
# timeout: 240
# Files, lines, inlined code, labels, locals and globals, from the kernel's DWARF.

run 0 tapster -L 'kernel.function("vfs_write"), kernel.function("ksys_*@fs/read_write.c").call,
                  kernel.function("*@fs/read_write.c").inline, kernel.function("do_unlinkat").label("*"),
                  kernel.function("*@kernel/sched/rt.c").call'
assert_match stdout '^kernel.function\("vfs_write@fs/read_write.c:[0-9]+"\) \$file:struct file\* .*\$count:'
assert_match stdout '^kernel.function\("ksys_pread64@fs/read_write.c:[0-9]+"\).call '
assert_no_match stdout ksys_ioctl\|ksys_mmap
assert_match stdout '^kernel.function\("new_sync_read@fs/read_write.c:[0-9]+"\).inline'
assert_match stdout '^kernel.function\("do_unlinkat@fs/namei.c:[0-9]+"\).label\("retry"\)'
# That file is no unit of its own: another includes it.
assert_match stdout '^kernel.function\("enqueue_task_rt@kernel/sched/rt.c:'
first=$(sed -nE 's/^kernel.function\("vfs_write@[^:]*:([0-9]+).*/\1/p' stdout)

cat >dwarf.stp <<'END'
global results, inlined, lines
function is_ours() { return pid() == target() && execname() == "transfer" }
probe kernel.function("vfs_write") { if (is_ours() && !results) printdln(" ", $$locals, $$vars =~ " count=0x1001 pos=.* ret=[?]$") }
probe kernel.statement("vfs_write@fs/read_write.c:*") {
  if (!is_ours()) next
  lines[pp()]++
  if (@defined($ret)) results = $ret > results ? $ret : results
}
probe kernel.function("file_start_write") { if (@defined($file)) inlined += is_ours() && $file->f_inode->i_rdev == MKDEV(1, 3) }
probe kernel.statement("vfs_write@fs/read_write.c+2").nearest { if (is_ours()) lines["nearest"]++ }
probe kernel.function("ksys_read").return {
  if (is_ours() && $return < 0) printdln(" ", $$return, $count)
}
probe end {
  foreach (line in lines) if (lines[line] != 3) printdln(" ", line, lines[line])
  printdln(" ", results, inlined, lines["nearest"], @var("vm_dirty_ratio"), @var("sysctl_nr_open@fs/file.c"))
}
END
run 0 tapster dwarf.stp -c 'transfer 0 3 4097'
assert_file stdout <<END
ret=? 1
return=0xfffffffffffffff7 4097
4097 3 3 $(</proc/sys/vm/dirty_ratio) $(</proc/sys/fs/nr_open)
END

run 1 tapster -p2 -e 'probe kernel.function("file_start_write").return { }'
assert_match stderr "error: 'file_start_write' is inlined everywhere"
run 1 tapster -p2 -e "probe kernel.statement(\"vfs_write@fs/read_write.c:$first\") { }"
assert_match stderr "^note: the nearest line with code is fs/read_write.c:$((first + 1))"

# The reads also pass through rw_verify_area, but from another caller.
cat >callees.stp <<'END'
global hits
@define count(what) %( if (pid() == target() && execname() == "transfer") hits[@what]++ %)
probe kernel.function("vfs_write").callee("rw_verify_area") { @count(sprint("callee ", $read_write, " ", $count)) }
probe kernel.function("vfs_write").callee("rw_verify_area").return { @count(sprint("return ", $return, " ", $count)) }
probe kernel.function("ksys_write").callees(2).call { if (ppfunc() == "rw_verify_area") @count("two deep") }
probe kernel.function("rw_verify_area").call { if ($count == 4097) @count("any caller") }
probe kernel.function($2) { @count(sprint("function ", ppfunc(), " ", $count)) }
probe kernel.statement($1) { @count(sprint("statement ", ppfunc())) }
probe end { foreach (count = what+ in hits) println(what, " x", count) }
END
linked=$((0x$(nm -gp "/usr/lib/debug/boot/vmlinux-$(uname -r)" | awk '$3 == "vfs_write" { print $1 }')))
run 0 tapster -w callees.stp -c 'transfer 2 3 4097' "$(printf %#x $linked)" "$(printf %#x $((linked + 1)))"
assert_file stdout <<'END'
any caller x5
callee 1 4097 x3
function vfs_write 4097 x3
return 0 4097 x3
statement vfs_write x3
two deep x3
END
run 1 tapster -p2 -e "probe kernel.statement($(printf %#x $((linked + 1)))) { }"
assert_match stderr 'error: vmlinux has no start of a statement at '
run 0 tapster -l "kernel.function($linked).exported, kernel.statement($linked).nearest"
assert_equal 2 "$(wc -l <stdout)"

# GCC has split getname_flags. Open inlines its head, and stat does not.
echo '[[ -e stated ]]; : >opened' >load
run 0 tapster -c 'bash load' -e 'global hits
  @define count(what) %( name = user_string($filename, ""); if (name == "stated" || name == "opened") hits[@what, name]++ %)
  probe kernel.function("getname_flags") { @count("all") }
  probe kernel.function("getname_flags@fs/namei.c").call { @count("call") }
  probe kernel.function("getname_flags").return { @count("return") }
  probe end { foreach (count = [what, name] in hits) printf("%d", count) }'
assert_equal 111111 "$(<stdout)"
