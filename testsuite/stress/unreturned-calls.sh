# shellcheck shell=bash disable=SC2016
# timeout: 200
# What @entry keeps for a call that never returns is freed with its thread, and a thread with the same id never sees it.
cat >exits.stp <<'END'
global returns, wrong
probe syscall.exit_group.return, syscall.getpgid.return { returns++; wrong += @entry(task_current()) != task_current() }
probe end { printdln(" ", returns, wrong) }
END

# Each process gets the same id, and leaves one call behind. There is room for a few of them.
cat >job <<'END'
for _ in $(seq 200); do
    echo 29999 >/proc/sys/kernel/ns_last_pid
    storm 1 1
    sleep 0.01
done
END
run 0 tapster -DKRETACTIVE=40 exits.stp -c 'sh job'
assert_empty stderr
assert_file stdout <<<'200 0'
