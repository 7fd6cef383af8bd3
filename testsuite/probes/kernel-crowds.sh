# shellcheck shell=bash disable=SC2016
# timeout: 300
# Wildcards, modules, and what the kernel refuses or misses.

# Nothing in lib/ can be probed. Only a kernel with kprobe_multi attaches thousands quickly under emulation.
pattern='[t-v]*' least=3000
[[ $PLACE != 6.1 && $ARCH == x86_64 ]] || pattern='vfs_[r-w]*' least=17
run 0 tapster -l "kernel.function(\"$pattern\")"
assert_between "$least" 100000 "$(wc -l <stdout)"
run 0 tapster -c 'transfer 30 20 1' -e 'global calls
  probe kernel.function(@1), kernel.function("strn[cl]*") { if (pid() == target()) calls[ppfunc()]++ }
  probe end { printdln(" ", calls["vfs_read"], calls["vfs_write"]) }' "$pattern"
assert_equal '31 20' "$(<stdout)"
assert_match stderr 'warning: [0-9]+ sites could not be probed, such as kernel.function'
run 1 tapster -e 'probe kernel.function("strnlen") { }'
assert_match stderr 'error: cannot probe kernel.function\("strnlen"\): the kernel does not let'

# Functions of different prototypes share a handler for $$parms and $$return.
run 0 tapster -w -c 'transfer 0 1 77' -e 'global calls
  probe kernel.function("ksys_[r-w]*") { if (pid() == target()) calls[ppfunc()] = $$parms }
  probe kernel.function("ksys_[r-w]*").return { if (pid() == target()) calls[ppfunc()] .= " " . $$return }
  probe end { println(calls["ksys_read"]); println(calls["ksys_write"]) }'
assert_match stdout '^fd=0x[0-9] buf=0x[0-9a-f]+ count=0x4d return=0xfffffffffffffff7$'
assert_match stdout '^fd=0x[0-9] buf=0x[0-9a-f]+ count=0x4d return=0x4d$'

# One function's return has room for any number of calls.
run 0 tapster -c 'blocked_readers 100' -e 'global seen
  probe kernel.function("anon_pipe_read").return!, kernel.function("pipe_read").return { seen += pid() == target() && @entry(tid()) == tid() }'
assert_equal seen=100 "$(<stdout)"

# The functions and tracepoints of a module.
mkfs.ext4 -qF /dev/vda
mkdir disk
mount /dev/vda disk
trap 'umount disk' EXIT
run 0 tapster -c 'mkdir -m 700 disk/made' -e '
  probe module("ext4").function("ext4_mkdir") { printdln(" ", pp(), probemod(), d_name($dentry)) }
  probe module("ext4").trace("ext4_request_inode"), kernel.trace("ext4:ext4_allocate_inode") {
    printf("%s %o %d\n", $$name, $mode, @cast($dir->i_sb->s_fs_info, "ext4_sb_info")->s_first_ino)
  }
  probe module("ext*").function("ext4_mkdir").return { println($$return) }
  probe kprobe.module("ext4").function("ext4_init_new_dir") { println(ppfunc()) }'
assert_file stdout <<'END'
module("ext4").function("ext4_mkdir") ext4 made
ext4_request_inode 40700 11
ext4_allocate_inode 40700 11
ext4_init_new_dir
return=0x0
END
