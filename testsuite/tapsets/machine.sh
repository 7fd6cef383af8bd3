# shellcheck shell=bash
# on: guests kallsyms-all
# Facts about the whole machine, and about families of processes.

# The load changes every five seconds, so it is what /proc said either before or after.
before=$(cut -d ' ' -f 1-3 /proc/loadavg)
run 0 tapster -e 'probe oneshot {
    print(sprint_loadavg())
    print(addr_to_node(task_current()), " ")
    try { println(addr_to_node(8)) } catch (why) { println(why) }
  }'
assert_match stdout "^($before|$(cut -d ' ' -f 1-3 /proc/loadavg))\$"
assert_match stdout '^[01] invalid kernel virtual address 0x8$'

# The grandchildren count, and a stranger that runs the same program does not.
(while [[ ! -e stop ]]; do trigger; sleep 0.1; done) &
run 0 tapster -c 'sh -c "trigger; (trigger; sleep 1; trigger; true); true"' -e 'global ours, others
  probe syscall.getsid { if (target_set_pid(pid())) ours++ else others++ }
  probe end { printdln(" ", ours, others > 0) }'
touch stop
wait
assert_equal '3 1' "$(<stdout)"
