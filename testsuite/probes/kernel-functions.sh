# shellcheck shell=bash disable=SC2016
# Parameters of every kind, results and @entry, by trampoline and by kprobe, with BTF alone.

cat >parameters.stp <<'END'
function is_ours() { return pid() == target() && execname() == "kernel_calls" }

// Pointers to a function, to a pointer and to text in the program's memory.
probe kernel.function("single_open") { if (is_ours()) printdln(" ", symname($show), pointer_arg(2) == $show) }
probe kernel.function("__sock_create") {
  if (is_ours()) printdln(" ", $family, $type, pointer_arg(5) == $res)
}
probe kernel.function("__sock_create").return {
  if (is_ours()) printdln(" ", $$return, @cast(kernel_pointer($res), "socket")->type)
}
probe kernel.function("do_sys_openat2") { if (is_ours()) printdln(" ", $dfd, $filename$, $how$) }

// Beyond the registers, and a struct by value.
probe kernel.function("do_mmap") {
  if (is_ours() && $len == 12288) printdln(" ", $prot, $pgoff, $uf$ =~ "^[{].next=")
}
probe kernel.function("do_mmap").return { if (is_ours() && $len == 12288) printf("%#x %d\n", $return, $pgoff) }
probe kernel.function("from_kgid_munged") { if (is_ours() && $kgid->val) printdln(" ", $kgid->val, $kgid$) }
probe kernel.function("make_kgid").return { if (is_ours() && $gid == 77) println($return->val) }
END
run 0 tapster parameters.stp -c kernel_calls
assert_file stdout <<END
-100 "/proc/loadavg" {.flags=163840, .mode=0, .resolve=0}
loadavg_proc_show 1
2 2 1
return=0x0 2
-100 "/dev/zero" {.flags=$O_LARGEFILE, .mode=0, .resolve=0}
1 5 1
0x70000000 5
77
77 {.val=77}
END

# Permissions on an overlay are checked by recursion. More than 16 sites get kprobes.
for pattern in inode_permission 'inode_[a-p]*'; do
    run 0 tapster -c kernel_calls -e 'global depth, inodes, deepest, calls, returns, wrong
      function is_ours() { return pid() == target() && execname() == "kernel_calls" && ppfunc() == "inode_permission" }
      probe kernel.function(@1) {
        if (@defined($inode) && @defined($mask)) if (is_ours()) { calls++; inodes[++depth] = $inode; deepest <<< depth }
      }
      probe kernel.function(@1).return {
        if (@defined($inode) && @defined($mask)) if (is_ours() && depth) {
          returns++
          wrong += inodes[depth] != $inode || inodes[depth--] != @entry($inode + 0)
        }
      }
      probe end { printdln(" ", calls > 3, calls - returns, @max(deepest), wrong) }' "$pattern"
    assert_equal '1 0 2 0' "$(<stdout)"
done

# What takes DWARF names its package, and never matches something else instead.
package="linux-image-$(uname -r | sed "s,+,[+],")-dbg"
for point in 'function("*@fs/open.c")' 'statement("vfs_read@*:*")' 'function("vfs_read").inline' \
    'function("file_start_write")' 'function("vfs_read") { print($ret) } probe kernel.function("vfs_read")'; do
    run 1 tapster -p2 -e "probe kernel.$point { }"
    assert_match stderr "^note: .*$package"
done
run 0 tapster -l 'kernel.function("vfs_read@fs/read_write.c")'
assert_equal 'kernel.function("vfs_read")' "$(<stdout)"
run 1 tapster -p2 -e 'probe kernel.function("vfs_read@fs/read_write.c:x") { }'
assert_match stderr '^<input>:1:7: error: lines are written'
