# shellcheck shell=bash
# on: host guests
# The variables of system call probes, their other spellings, and paths that are not resident.
# shellcheck disable=SC2016

cat >variables.stp <<'END'
global started, filename, counts
@define traced %( (pid() == target() && started) %)
probe syscall.getppid { if (pid() == target()) started = 1 }
probe syscall.openat { if (@traced && dfd == -100) printf("%d %s %s %#o %d\n", dfd, dfd_str, flags_str, mode, $flags == flags) }
probe nd_syscall.mknod { if (@traced) println(pathname, " ", pathname_unquoted, " ", pathname_uaddr == $filename) }
probe tp_syscall.lseek { if (@traced) printf("%d %d %s %d %s\n", fildes, offset, whence_str, syscall_nr, $$parms) }
probe syscall.setxattr { if (@traced) println(name, " ", name_str) }
probe syscall.bind { if (@traced && addrlen >= 16 && my_addr_uaddr > 0x1000) printf("[%s] [%s] [%s]\n", uaddr_af, uaddr_ip, uaddr_ip_port) }
probe syscall.kill.return { if (@traced) printf("%d %d %d %d %d %s\n", retval, $return, returnval(), $sig, @entry($sig), argstr) }
probe syscall.openat2.return { if (@traced) println(filename[0]++, " ", user_string($filename)) }
probe syscall.utime { if (@traced) println(modtime, " ", int_arg(1) == filename_uaddr) }
probe syscall.mmap { if (@traced) counts[kernel_name, pgoffset]++ }
probe syscall_any { if (@traced && name =~ "^(getpgrp|socketcall)$") println(name, " ", syscall_nr, " ", syscall_num(name)) }
probe syscall_any.return { if (@traced && name == "umask") println(syscall_name(syscall_nr), " ", retval) }
probe end {
  foreach ([call+, offset] in counts) println(call, " ", offset, " ", counts[call, offset])
  println(syscall_name(17), " ", syscall_num("pread64"), " ", syscall_name(9999), " ", syscall_num("nothing"))
}
END
run 0 tapster variables.stp -c odd_calls
if [[ $ARCH == x86_64 ]]; then
    assert_empty stderr
else
    assert_match stderr '^tapster: warning: nd_syscall.mknod .line 5. and syscall.utime .line 11. never fired'
    assert_equal 1 "$(wc -l <stderr)"
fi
cat >expected.x86_64 <<'END'
-100 AT_FDCWD O_RDWR|O_CREAT|O_EXCL|O_CLOEXEC 0640 1
0 missing/file
999 -5 SEEK_END 8 fd=0x3e7 offset=0xfffffffffffffffb whence=0x2
"missing/file" missing/file 1
setxattr "user.a"
1000000000 1
umask 18
-3 -3 -3 15 15 2147483647, SIGTERM
[AF_INET6] [0000:0000:0000:0000:0000:0000:0000:0001] [443]
[AF_UNIX] [] []
getpgrp 65 65
999 -5 SEEK_END 19 fd=0x3e7 offset=0xfffffffffffffffb whence=0x2
[AF_INET] [127.0.0.1] [80]
socketcall 102 102
mmap 8192 2
mmap 0 1
mmap2 8192 1
pread64 17  -1
END
cat >expected.arm64 <<'END'
-100 AT_FDCWD O_RDWR|O_CREAT|O_EXCL|O_CLOEXEC 0640 1
0 missing/file
999 -5 SEEK_END 62 fd=0x3e7 offset=0xfffffffffffffffb whence=0x2
setxattr "user.a"
umask 18
-3 -3 -3 15 15 2147483647, SIGTERM
[AF_INET6] [0000:0000:0000:0000:0000:0000:0000:0001] [443]
[AF_UNIX] [] []
mmap 8192 1
mmap 0 1
getcwd 67  -1
END
assert_file stdout <"expected.$ARCH"

# A string constant that the program has not touched is text at both ends of the call.
cat >resident.stp <<'END'
@define is_last %( (pid() == target() && $flags == 1) %)
probe syscall.openat { if (@is_last) println(filename) }
probe syscall.openat.return {
  if (@is_last) println(filename, " ", filename_unquoted, " ", @entry(user_string($filename)), " ", argstr)
}
END
run 0 tapster resident.stp -c failures
assert_file stdout <<'END'
"/dev/../dev/null"
"/dev/../dev/null" /dev/../dev/null /dev/../dev/null AT_FDCWD, "/dev/../dev/null", O_WRONLY
END
assert_empty stderr

# Each call returns once: not in the child that it makes.
run 0 tapster -c children -e '
    global balance
    probe syscall.clone { if (target_set_pid(pid())) balance["clone"]++ }
    probe syscall.clone.return { if (target_set_pid(pid())) balance["clone return"]++ }
    probe syscall.wait4.return { if (pid() == target()) balance[status_str]++ }
    probe end { foreach (what+ in balance) println(what, " ", balance[what]) }'
assert_file stdout <<'END'
WEXITSTATUS=0 4
clone 4
clone return 4
END

# The kernel reports every successful exec as execve, and under another tid if a thread made it.
run 0 tapster -c thread_exec -e '
    probe syscall.{execve,execveat} { if (pid() == target()) println(name, " ", tid() == pid()) }
    probe syscall.{execve,execveat}.return { if (pid() == target()) println(name, " = ", retval) }'
assert_file stdout <<'END'
execve 1
execve = 0
execveat 0
execveat = 0
END

# An environment that does not fit argstr shows that it is cut.
LONG=$(printf '%0900d' 0) run 0 tapster -c true -e 'probe syscall.execve { if (pid() == target()) println(argstr) }'
assert_empty stderr
assert_match stdout '^"[^"]*true", \["true"\], \[".*\.\.\.\]$'
