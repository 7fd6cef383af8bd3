# shellcheck shell=bash
# on: host guests
# The newest call of the table has its name, and one beyond the table is counted under its number.

cat >calls.pl <<'END'
syscall(472, -1, 1);
syscall(480, 1, 2, 3, 4, 5, 6);
END
run 0 tapster -c 'perl calls.pl' -e '
  @define ours %( if (pid() != target() || syscall_nr < 472) next %)
  probe syscall_any { @ours; println("any ", name) }
  probe syscall.* { @ours; printf("%s %s(%s)\n", pn(), name, argstr) }
  probe syscall.*.return { @ours; if (syscall_nr > 472) println(kernel_name, " = ", retstr) }'
assert_empty stderr
assert_file stdout <<'END'
any fchroot
syscall.fchroot fchroot(-1, 0x1)
any syscall_480
syscall.other syscall_480(0x1, 0x2, 0x3, 0x4, 0x5, 0x6)
syscall_480 = -38 (ENOSYS)
END
