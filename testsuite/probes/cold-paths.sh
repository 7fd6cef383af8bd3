# shellcheck shell=bash disable=SC2016
# A path that is not resident at a call's entry is read at its return.
cat >cold.stp <<'END'
probe syscall.openat.return {
  if (pid() == target() && $flags == 1)
    printdln("|", filename_unquoted, @entry(user_string_quoted($filename)), @entry(user_string(pointer_arg(2), "?")))
}
probe kernel.function("do_sys_openat2").return {
  if (pid() == target() && $how->flags & 1) printf("[%s]\n", @entry(user_string_n($filename, 9)))
}
probe syscall.execve.return {
  if (pid() == target() && hits++) printdln(" ", filename, args, @entry(user_string($filename)))
}
global hits
END
run 0 tapster cold.stp -c cold_paths
assert_file stdout <<'END'
[/dev/../d]
/dev/../dev/null|"/dev/../dev/null"|/dev/../dev/null
[/no/such/]
/no/such/file|"/no/such/file"|/no/such/file
[]
|""|
"/no/such/program" ["nothing"] /no/such/program
"/bin/true" ["true", "--so"] /bin/true
END
assert_empty stderr

run 0 tapster "$TOP/examples/process/strace.stp" -c cold_paths
assert_match stdout 'openat\(AT_FDCWD, "/no/such/file", O_WRONLY\) = -2'
assert_match stdout 'execve\("/bin/true", \["true", "--so"\]\) = 0'
