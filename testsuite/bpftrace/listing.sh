# shellcheck shell=bash
# bpftrace -l and -lv name the kernel's probes as a script does.
# on: guests x86_64

ln -s "$BUILD/tapster" bpftrace
run 0 ./bpftrace -lv 't:syscalls:sys_exit_lseek'
assert_file stdout <<'END'
tracepoint:syscalls:sys_exit_lseek
    int __syscall_nr
    long ret
END
run 0 ./bpftrace -lv 'fexit:vfs_fsync'
assert_file stdout <<'END'
fexit:vmlinux:vfs_fsync
    struct file * file
    int datasync
    int retval
END
run 0 ./bpftrace -l '*sched_process_exi*'
assert_match stdout '^tracepoint:sched:sched_process_exit$'
assert_match stdout '^rawtracepoint:sched_process_exit$'
assert_match stdout '^kprobe:.*sched_process_exit'
assert_empty stderr
run 0 ./bpftrace -l 'kprobe:overlay:ovl_permissio*'
assert_file stdout <<<'kprobe:overlay:ovl_permission'
