# shellcheck shell=bash
# on: guests arm64
# The calls of a 32-bit ARM program, and execs between it and 64-bit ones.

run 0 tapster -c 'env calls32' -e '
    global text
    probe syscall.* { if (pid() == target() && execname() == "calls32") text = argstr }
    probe syscall.*.return {
        if (pid() == target() && execname() == "calls32" && name !~ "^(get|exec)") printf("%s(%s) = %s\n", name, text, retstr)
    }'
assert_empty stderr
sed -i 's/\], 0x0)/])/' stdout
assert_file stdout <<'END'
open("missing/file", O_RDONLY|O_LARGEFILE|O_DIRECTORY) = -2 (ENOENT)
lseek(999, -5, SEEK_END) = -9 (EBADF)
pread(999, 0x1000, 3, 4294967301) = -9 (EBADF)
ftruncate(999, 4294967301) = -9 (EBADF)
readahead(999, 4294967301, 3) = -9 (EBADF)
fadvise64(999, 4294967301, 8589934598, POSIX_FADV_DONTNEED) = -9 (EBADF)
sync_file_range(999, 4294967301, 8589934598, SYNC_FILE_RANGE_WRITE) = -9 (EBADF)
mmap2(0x0, 4096, PROT_READ, MAP_SHARED, 999, 8192) = -9 (EBADF)
clone(CLONE_THREAD, 0x1, 0x2, 0x3) = -22 (EINVAL)
nanosleep([0.000001234]) = 0
fcntl(1, F_GETFD, 0x0) = 0
END

# The 64-bit execve has the number of the 32-bit fcntl64, and the 32-bit execve that of listxattr. The call that
# only x86 has resolves too, and never fires.
run 0 tapster -w -c 'env calls32' -e '
    probe syscall.{execve,compat_execve,fcntl,listxattr}.return, syscall.arch_prctl.return {
        if (pid() == target() && retval == 0 && execname() != "env") println(execname(), " ", pn(), " ", probing_32bit_app())
    }
    probe syscall_any.return { if (pid() == target() && retval == 0 && name =~ "exec|fcntl|xattr") println(execname(), " ", name) }'
assert_file stdout <<'END'
env execve
calls32 syscall.execve.return 1
calls32 execve
calls32 syscall.fcntl.return 1
calls32 fcntl64
true syscall.compat_execve.return 0
true execve
END
