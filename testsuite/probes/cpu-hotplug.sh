# shellcheck shell=bash
# Clocks, counters and watchpoints follow a CPU that comes online, and each gap is counted.
online=/sys/devices/system/cpu/cpu1/online
trap 'echo 1 >$online' EXIT
watched=$(tapster -e 'probe oneshot { printf("%p", &task_current()->nsproxy->uts_ns->name->sysname) }')

# Four watchpoints take all the debug registers, so those of the dead events must be given back.
cat >follow.stp <<END
global ticks, faults, reads
probe timer.profile { if (cpu() == 1) ticks++ }
probe perf.sw.page_faults.sample(1) { if (cpu() == 1 && execname() == "cat") faults++ }
$(for _ in 1 2 3 4; do echo "probe kernel.data($watched).length(4).rw { if (cpu() == 1 && execname() == \"cat\") reads++ }"; done)
probe end { printf("%d %d %d\n", ticks > 0, faults > 0, reads > 0) }
END

# Keeps off CPU 1 until tapster holds six new links, and then runs one cat there.
cat >plug <<END
taskset -pc 0 \$\$ >/dev/null
links() { cat /proc/\$PPID/fdinfo/* 2>/dev/null | sed -n 's/^link_id:\s*//p' | sort; }
for _ in \$(seq "\$1"); do
  echo 0 >$online
  before=\$(links)
  echo 1 >$online
  until [ "\$(links | grep -cvxF "\$before")" -ge 6 ]; do sleep 0.05; done
done
taskset -c 1 cat /proc/sys/kernel/ostype >/dev/null
END

for initially in 1 0; do
    echo $initially >$online
    run 0 tapster follow.stp -c 'bash plug 2'
    assert_file stdout <<<'1 1 1'
    assert_match stderr '^tapster: warning: 2 gaps in sampling, as a CPU came online'
    # QEMU reports only one of several watchpoints on an address.
    assert_equal 1 "$(grep -vc 'kernel.data.* never fired' stderr)"
done

# A CPU that stays offline is no loss.
echo 0 >$online
run 0 tapster -e 'probe timer.profile { exit() }'
assert_empty stderr
