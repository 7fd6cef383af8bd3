# shellcheck shell=bash
# In a pid namespace, pid() and target() agree with ps.
cat >inside <<'END'
sh -c 'until [ -e armed ]; do sleep 0.05; done; exec storm 1 1' &
ps -o pid= -p $! | xargs >expected
echo | tapster -x $! -e 'probe input.line { system("touch armed") }
    probe syscall.getpgid { if (execname() == "storm") { printdln(" ", pid(), target(), target_set_pid(pid())); exit() } }'
END
run 0 unshare --pid --fork --mount-proc sh inside
assert_between 2 9 "$(<expected)"
assert_file stdout <<<"$(<expected) $(<expected) 1"
