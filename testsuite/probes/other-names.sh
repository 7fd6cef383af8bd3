# shellcheck shell=bash disable=SC2016
# Probe points that are further names for others fire with them, and with the same values.

run 0 tapster -c 'sh -c "/bin/true; /bin/true; i=0; while [ \$i -lt 20000 ]; do i=\$((i + 1)); done; exit 0"' -e '
  global children, ticks
  probe begin(-1000) { println("begin") }
  probe init { println("init") }
  probe {dw_kprocess, tp_kprocess, kprocess}.create { if (pid() == target()) children[new_pid, new_tid, task]++ }
  probe {dw_syscall, nd1_syscall, nd2_syscall}.exit_group { if (pid() == target()) printdln(" ", pn(), name, status) }
  probe timer.profile.freq { ticks += pid() == target() }
  probe generic.fop.readv ?, stap.pass0 !, end {
    foreach (count = [pid, tid, task] in children) printdln(" ", count, pid == tid)
    println(ticks > 0)
  }'
assert_file stdout <<'END'
init
begin
dw_syscall.exit_group exit_group 0
nd1_syscall.exit_group exit_group 0
nd2_syscall.exit_group exit_group 0
3 1
3 1
1
END

cat >calls.py <<'END'
def twice(n):
    n *= 2
    return n

# Without this, Python 3.11 does not pass the mark at a function's start.
import sys
sys.setprofile(lambda *unused: None)
twice(1)
END
run 0 tapster -c '/usr/bin/python3 -IS calls.py' -e '
  probe python.function.{entry, return} { if (pid() == target() && funcname == "twice") printdln(" ", pn(), filename, lineno) }'
assert_file stdout <<END
python.function.entry $PWD/calls.py 1
python.function.return $PWD/calls.py 3
END

run 0 tapster -G syscall_string_trunc=10 -c 'echo abcdefgh' -e 'probe syscall.write { if (pid() == target()) warn(argstr) }'
assert_match stderr '1, "abcde"\.\.\., 9$'
