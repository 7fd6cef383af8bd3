# shellcheck shell=bash disable=SC2016
# timeout: 200
# What @entry keeps for a call that never returns is freed with its thread, and a thread with the same id never sees it.
cat >exits.stp <<'END'
global returns, wrong
probe process.library("libc").function("syscall").return {
  returns++; wrong += @entry(task_current()) != task_current()
}
probe end { printdln(" ", returns, wrong) }
END

# Each process gets the same id, and leaves one call behind. There is room for a few of them.
# The kernel frees a task after an RCU grace period, for which membarrier waits.
cat >job.pl <<'END'
for (1 .. 200) {
    open my $last, '>', '/proc/sys/kernel/ns_last_pid' or die;
    print $last 29999;
    close $last;
    if (!fork) { syscall($ARGV[0], 0); syscall($ARGV[1], 0) } # getpgid and exit_group
    wait;
    syscall($ARGV[2], 1, 0) == 0 or die if $_ % 10 == 0;
}
END
run 0 tapster -DKRETACTIVE=40 exits.stp -c "perl job.pl $SYS_GETPGID $SYS_EXIT_GROUP $SYS_MEMBARRIER"
assert_empty stderr
assert_file stdout <<<'220 0'
