# shellcheck shell=bash
# on: host guests
# The variables of the signal family. Some of its probes need a kernel whose functions can be probed.

cat >script.stp <<'END'
@define ours %( target_set_pid(pid()) %)
@define self(id) %( (@id == pid() ? "self" : "other") %)
probe signal.send {
  if (!target_set_pid(sig_pid) || sig_name == "SIGCHLD") next
  printdln(" ", name, sig, sig_name, pid_name, task_pid(task) == sig_pid, si_code, shared, send2queue)
}
probe signal.check_ignored { if (@ours && sig == 28) printdln(" ", name, sig_name, @self(sig_pid), pid_name) }
probe signal.send.return, signal.check_ignored.return { if (@ours && $sig == 28) printdln(" ", pn(), retstr) }
probe signal.send_sig_queue {
  if (sig_pid != target()) next
  printdln(" ", name, sig_name, pid_name, @cast(sigqueue_addr, "sigqueue")->info->si_signo == sig)
}
probe signal.send_sig_queue.return { if (task_pid($task) == target()) printdln(" ", pn(), retstr) }
global killed
probe end { foreach (count = [who, info, mode] in killed) printdln(" ", who, info, mode, count) }
probe signal.handle {
  if (!@ours) next
  if (sig == 9) {
    killed[execname(), sinfo, sig_mode]++
    next
  }
  printdln(" ", name, sig_name, sig_code, sig_mode, @cast(sinfo, "kernel_siginfo")->si_signo == sig,
           get_sa_handler(ka_addr) > 1, kernel_long(oldset_addr), syscall_name(@cast(regs, "pt_regs")->%( arch == "x86_64" %? orig_ax %: regs[8] %)))
}
probe signal.syskill, signal.sys_tkill { if (@ours) printdln(" ", name, sig_name, @self(sig_pid), pid_name, task_tid(task) == sig_pid) }
probe signal.systgkill { if (@ours) printdln(" ", name, sig, @self(tgid), @self(sig_pid), pid_name) }
probe signal.systkill.return, signal.sys_tgkill.return, signal.pending.return { if (@ours) printdln(" ", pn(), retstr) }
probe signal.syskill.return { if (@ours && $sig == 28) printdln(" ", pn(), retstr) }
probe signal.pending { if (@ours) printdln(" ", name, sigset_add > 0, sigset_size) }
END
run 0 tapster script.stp -c signals
assert_empty stderr
user='SI_USER or SI_TIMER or SI_ASYNCIO'
assert_file stdout <<END
syskill SIGUSR1 self signals 1
signal_generate 10 SIGUSR1 signals 1 $user 1 0
handle SIGUSR1 0 User Mode Signal 1 1 0 kill
systkill SIGUSR1 self signals 1
signal_generate 10 SIGUSR1 signals 1 $user 0 0
signal.systkill.return 0
handle SIGUSR1 -6 User Mode Signal 1 1 0 tkill
systgkill 10 self self signals
signal_generate 10 SIGUSR1 signals 1 $user 0 0
signal.sys_tgkill.return 0
handle SIGUSR1 -6 User Mode Signal 1 1 0 tgkill
signal_generate 10 SIGUSR1 signals 1 $user 1 0
handle SIGUSR1 -1 User Mode Signal 1 1 0 rt_sigqueueinfo
syskill SIGWINCH self signals 1
signal_generate 28 SIGWINCH signals 1 $user 1 0
check_ignored SIGWINCH self signals
signal.send.return 0
signal.check_ignored.return 1
signal.syskill.return 0
signal_generate 14 SIGALRM signals 1 $user 1 1
send_sig_queue SIGALRM signals 1
signal.send_sig_queue.return 0
pending 1 8
signal.pending.return 0
syskill SIGKILL other victim 1
signal_generate 9 SIGKILL victim 1 $user 1 0
syskill SIGKILL other victim 1
signal_generate 9 SIGKILL victim 1 $user 1 0
syskill SIGKILL other victim 1
signal_generate 9 SIGKILL victim 1 $user 1 0
syskill SIGUSR2 self stackless 1
signal_generate 12 SIGUSR2 stackless 1 $user 1 0
handle SIGUSR2 0 User Mode Signal 1 1 8192 kill
signal_generate 11 SIGSEGV stackless 1 SI_KERNEL (SIGFPE, SIGSEGV, SIGTRAP, SIGCHLD, SIGPOLL) 0 0
handle SIGSEGV 128 Kernel Mode Signal 1 0 8192 kill
victim 0 User Mode Signal 3
END

# The manual's second names for these calls must not double them under a wildcard.
run 0 tapster -c signals -e 'probe signal.sys*, signal.sys*.return { if (pid() == target() && name != "syskill") println(pn()) }'
assert_file stdout <<END
signal.systkill
signal.systkill.return
signal.systgkill
signal.systgkill.return
END
[[ $PLACE != host ]] || exit 0

cat >script.stp <<'END'
global facts
@define note(text) %( if (target_set_pid(pid())) facts[pn() . " " . @text]++ %)
probe signal.checkperm { @note(sprint(sig, " ", sig_name, " ", pid_name, " ", task_pid(task) == sig_pid, " ", si_code, " ", sinfo <= 0)) }
probe signal.do_action { @note(sprint(sig, " ", sig_name, " ", get_sa_handler(sigact_addr) == sa_handler, " ", sa_mask, " ", oldsigact_addr)) }
probe signal.procmask { @note(sprint(how, " ", sigset_mask_str(sigset), " ", sigset_addr % 4096 == 0, " ", oldsigset_addr)) }
probe signal.wakeup { if (pid_name == "victim") @note(sprint(resume, " ", state_mask, " ", sig_pid != pid())) }
probe signal.force_segv { @note(sprint(sig, " ", sig_name, " ", pid_name, " ", sig_pid == pid())) }
probe signal.{checkperm,do_action,procmask,handle,force_segv}.return { @note(name . " " . retstr) }
probe end { foreach (count = fact+ in facts) println(fact, " x", count) }
END
run 0 tapster script.stp -c signals
assert_empty stderr
assert_file stdout <<END
signal.checkperm 10 SIGUSR1 signals 1 $user 1 x4
signal.checkperm 12 SIGUSR2 stackless 1 $user 1 x1
signal.checkperm 28 SIGWINCH signals 1 $user 1 x1
signal.checkperm 9 SIGKILL victim 1 $user 1 x3
signal.checkperm.return checkperm 0 x9
signal.do_action 10 SIGUSR1 1 2 0 x1
signal.do_action 12 SIGUSR2 1 0 0 x1
signal.do_action.return do_action 0 x2
signal.force_segv 12 SIGUSR2 stackless 1 x1
signal.force_segv.return force_segv 0 x1
signal.handle.return handle 0 x4
signal.handle.return handle 1 x1
signal.procmask 0 14 1 0 x1
signal.procmask.return procmask 0 x1
signal.wakeup 1 TASK_INTERRUPTIBLE|TASK_TRACED|TASK_WAKEKILL 1 x3
END
