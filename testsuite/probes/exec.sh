# shellcheck shell=bash disable=SC2016
# on: host guests
# kprocess.exec has SystemTap's argstr, whichever call runs the program.

cat >calls.pl <<'END'
($path, $arguments, $environment) = ("/missing", pack("ppQ", "one", "two words", 0), pack("pQ", "A=1", 0));
syscall($ARGV[0], $path, $arguments, $environment);
syscall($ARGV[1], -100, $path, $arguments, $environment, 0);
END
run 0 tapster -c "perl calls.pl $SYS_EXECVE $SYS_EXECVEAT" -e '
  probe kprocess.exec { if (pid() == target() && execname() == "perl") println(name, " ", argstr) }'
assert_empty stderr
assert_file stdout <<'END'
execve "/missing", ["one", "two words"], ["A=1"]
execveat "/missing", ["one", "two words"], ["A=1"]
END
