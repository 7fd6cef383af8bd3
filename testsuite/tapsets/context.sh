# shellcheck shell=bash
# on: host guests
# What the library says of a process is what the process knows of itself, in a pid namespace too.

cat >context.stp <<'END'
probe kernel.trace("sys_enter") {
  if ($id != %( arch == "x86_64" %? 124 %: 156 %) || pid() != target() || !$regs->%( arch == "x86_64" %? di %: orig_x0 %)) next
  task = task_current()
  file = task_fd_lookup(task, 100)
  printdln(" ", "paths", fullpath_struct_path(task_cwd_path(task)), fullpath_struct_file(task, file),
           fullpath_struct_file(task, current_exe_file()), fullpath_struct_file(task, task_fd_lookup(task, 101)))
  printdln(" ", "open", task_open_file_handles(task))
  printdln(" ", "ids", pid(), tid(), ppid(), pgrp(), sid())

  printdln(" ", execname(), task_execname(task), pid2execname(pid()), pexecname(), pid2task(tid()) == task, pid2task(1 << 30))
  printdln(" ", uid(), euid(), gid(), egid(), task_uid(task), task_euid(task), task_gid(task), task_egid(task), is_myproc())
  printdln(" ", task_pid(task) == pid(), task_tid(task) == tid(), ns_tid() == tid(), ppid() == stp_pid(), task_cpu(task) == cpu())
  printdln(" ", task_nice(task), task_prio(task), task_state(task), task_rlimit_nofile(task), task_rlimit(task, "RLIMIT_NOFILE"),
           task_max_file_handles(task) > 101, probing_32bit_app())
  printdln("|", cmdline_arg(2), cmdline_arg(3), cmdline_args(1, -1, "+"), env_var("COLOUR"), env_var("COLOU"))
  printdln(" ", d_name(file->f_path->dentry),
           reverse_path_walk(file->f_path->dentry) =~ "^([^/].*/)?directory/file$", inode_name(file->f_inode) =~ "file$")
  warn(inode_path(file->f_inode))
  printdln(" ", task_ancestry(task, 0) =~ "^swapper/0=>.*=>tapster=>sitter$", pstrace(task) =~ "^ sitter[(][0-9]+[)]")
}
END

for wrapper in env 'unshare --pid --fork --mount-proc setsid --wait'; do
    # shellcheck disable=SC2086 # the wrapper is several words
    COLOUR=red run 0 $wrapper tapster context.stp -c 'self_portrait one two'
    # Where bind mounts give the file several paths, any of them is right.
    [[ $(sed 's/^WARNING: //' stderr) -ef directory/file ]] || fail 'inode_path() names another file'
    assert_file stdout <<END
$(<portrait)
sitter sitter self_portrait tapster 1 0
13 14 11 12 13 14 11 12 0
1 1 1 1 1
7 27 0 321 321 1 0
two||one+two|red|
file 1 1
1 1
END
done
