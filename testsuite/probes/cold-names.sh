# shellcheck shell=bash disable=SC2016
# A path that is not resident is text at the call's entry. One that the call cannot read either is an address.
cat >entry.stp <<'END'
probe syscall.openat { if (pid() == target() && $mode == 0123) printf("%s [%s]\n", filename, user_string($filename, "?")) }
probe syscall.{renameat,mount,mkdirat,unlink} { if (pid() == target()) printdln(" ", name, argstr) }
probe syscall.execve { if (pid() == target() && execname() == "cold_names") println(filename_unquoted) }
END

# Only on x86-64 can a 64-bit program make a 32-bit call.
[[ $ARCH == x86_64 ]] && absent_calls='' lines=17 || absent_calls=/^unlink/d lines=16

check() {
    run 0 tapster entry.stp -c "cold_names $*"
    sed -E 's/^0x[0-9a-f]+/ADDRESS/' stdout >calls
    sed "$absent_calls" <<'END' | assert_file calls
"/no/first" [/no/first]
"/no/across" [/no/across]
"/no/more" [/no/more]
"/no/far" [/no/far]
"/no/large" [/no/large]
"/no/acopy" [/no/acopy]
"/no/fresh" [/no/fresh]
"" []
ADDRESS [?]
ADDRESS [?]
ADDRESS [?]
ADDRESS [?]
renameat AT_FDCWD, "/no/old", AT_FDCWD, "/no/new"
mount "/no/device", "/no/place", "nofs", 0x0, 0x0
mkdirat AT_FDCWD, "/no/such/\"directory\"", 0700
unlink "/no/narrow"
/no/program
END
    assert_match stderr '^tapster: warning: 8 values replaced because user memory was unreadable'
}

mkdir memory disk
mount -t tmpfs -o huge=always,size=100m none memory
trap 'swapoff disk/swap || :; umount memory; umount disk' EXIT
mkfs.ext4 -qF /dev/vda
mount /dev/vda disk
check plain
check memory/file
check disk/file

# A page that is only on the disk takes a kernel that lets a program sleep at sys_enter.
dd if=/dev/zero of=disk/swap bs=1M count=8 status=none
chmod 600 disk/swap
mkswap -q disk/swap
swapon disk/swap
if grep -qw trace_call_bpf_faultable /proc/kallsyms; then
    check disk/file evicted
else
    run 0 tapster entry.stp -c 'cold_names disk/file evicted'
    assert_equal "$lines" "$(wc -l <stdout)"
    assert_no_match stdout 'stale|fresh'
    assert_match stdout '^renameat AT_FDCWD, 0x[0-9a-f]+, AT_FDCWD, 0x[0-9a-f]+$'
    assert_match stderr 'values replaced because user memory was unreadable'
fi
