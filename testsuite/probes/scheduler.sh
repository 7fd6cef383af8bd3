# shellcheck shell=bash
# on: host guests
# The variables of the scheduler and kprocess families, over the life of a thread and of a child.

cat >script.stp <<'END'
// Some of these probes fire in interrupts, so tasks are told apart without globals.
global facts, left
@define note(text) %( facts[pn() . " " . @text]++ %)
function is_child(task) { return task_pid(task_parent(task)) == target() }
function who(id, task) {
  return id == target() ? "parent" : id != task_tid(task) ? "other" : is_child(task) ? "child" : "thread"
}
@define in_child %( is_child(task_current()) %)
@define in_family %( (pid() == target() || @in_child) %)
@define own(id) %( who(@id, task_current()) %)

probe kprocess.create { if (pid() == target()) @note(who(new_pid, task) . " " . who(new_tid, task)) }
probe kprocess.start { if (@in_family) @note(@own(tid())) }
probe kprocess.exec { if (@in_child) @note(name . " " . filename) }
probe kprocess.exec_complete { if (@in_child) @note(sprintd(" ", name, success, errno, retstr)) }
probe kprocess.exit { if (@in_family) @note(sprintd(" ", @own(tid()), code >> 8)) }
probe kprocess.release { if (task->exit_code == 0x700) @note(sprintd(" ", released_pid == task->tgid, released_tid == task->pid, pid == task->tgid)) }

probe scheduler.process_fork { if (pid() == target()) @note(sprintd(" ", name, @own(parent_pid), who(child_pid, $child))) }
probe scheduler.process_wait { if (pid() == target()) @note(name . " " . who(pid, pid2task(pid))) }
probe scheduler.process_exit { if (@in_child) @note(sprintd(" ", name, @own(pid), priority)) }
probe scheduler.process_free { if ($p->exit_code == 0x700) printdln(" ", name, pid == $p->pid, priority) }
probe scheduler.signal_send { if (@in_child) @note(sprintd(" ", name, @own(pid), signal_number)) }
probe scheduler.wakeup_new {
  if (is_child(task)) @note(sprintd(" ", name, who(task_pid, task), who(task_tid, task), task_priority, task_cpu, task_state))
}
probe scheduler.wakeup {
  if (is_child(task) && task_cpu == 1) @note(sprintd(" ", name, who(task_pid, task), who(task_tid, task), task_priority, task_state))
}
probe scheduler.migrate { if (is_child(task)) @note(sprintd(" ", name, who(pid, task), priority, cpu_from, cpu_to)) }
probe scheduler.ctxswitch {
  if (@in_child && (prevtsk_state & 0xff) == 1)
    @note(sprintd(" ", name, "sleeps", who(prev_pid, prev_task), who(prev_tid, prev_task), prev_task_name, prev_priority))
  if (is_child(next_task) && next_task_name == "offspring" && !nexttsk_state)
    @note(sprintd(" ", name, "runs", who(next_pid, next_task), who(next_tid, next_task), next_priority))
}
probe scheduler.cpu_off {
  if (@in_child) @note(sprintd(" ", name, task_prev == task_current(), idle))
  if (!is_child(task_next)) next
  left = task_prev
  if (idle != (tid() == 0)) @note("is wrong about idle")
}
probe scheduler.cpu_on { if (@in_child) @note(sprintd(" ", name, task_prev == left, idle)) }
probe end { foreach (fact+ in facts) println(fact) }
END
# A task is freed some time after its end, so the run outlasts the workload.
mkfifo go
(read -r <go && exec taskset 1 offspring) &
workload=$!
start_tracing script.stp -x $workload
echo >go
wait $workload
wait_for grep -q process_free stdout
stop_tracing
assert_file stdout <<END
process_free 1 125
kprocess.create child child
kprocess.create parent thread
kprocess.exec execve "/missing"
kprocess.exec execve "/proc/self/exe"
kprocess.exec_complete execve 0 -2 -2 (ENOENT)
kprocess.exec_complete execve 1 0 0
kprocess.exit child 7
kprocess.exit parent 0
kprocess.exit thread 0
kprocess.release 1 1 1
kprocess.start child
kprocess.start thread
scheduler.cpu_off cpu_off 1 0
scheduler.cpu_on cpu_on 1 0
scheduler.ctxswitch ctxswitch runs child child 125
scheduler.ctxswitch ctxswitch sleeps child child offspring 125
scheduler.migrate migrate child 125 0 1
scheduler.process_exit process_exit child 125
scheduler.process_fork process_fork parent child
scheduler.process_fork process_fork parent parent
scheduler.process_wait process_wait child
scheduler.signal_send signal_send child 17
scheduler.wakeup wakeup child child 125 0
scheduler.wakeup_new wakeup_new child child 125 0 0
END
