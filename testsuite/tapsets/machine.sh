# shellcheck shell=bash
# on: guests kallsyms-all
# Facts about the whole machine, and about families of processes.

# The load changes every five seconds, so it is one of those that /proc shows from before the run until after it.
note_load() { cut -d ' ' -f 1-3 /proc/loadavg >>loads; }
note_load
(while note_load; do sleep 1; done) &
run 0 tapster -e 'probe oneshot {
    print(sprint_loadavg())
    print(addr_to_node(task_current()), " ")
    try { println(addr_to_node(8)) } catch (why) { println(why) }
  }'
kill $!
note_load
assert_match stdout "^($(paste -sd '|' loads))\$"
assert_match stdout '^[01] invalid kernel virtual address 0x8$'

# The grandchildren count, and a stranger that runs the same program does not.
mkfifo asked answered
(read -r <asked && trigger && echo >answered) &
run 0 tapster -c 'sh -c "trigger; (trigger; echo >asked; read line <answered; trigger; true); true"' -e 'global ours, others
  probe syscall.getsid { if (target_set_pid(pid())) ours++ else others++ }
  probe end { printdln(" ", ours, others) }'
assert_equal '3 1' "$(<stdout)"
