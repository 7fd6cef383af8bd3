# shellcheck shell=bash disable=SC2016
# timeout: 300
# Each call counts once, whether it comes through a split function's head or enters the part directly.

grep ' tty_init_dev\.part\.' /proc/kallsyms >part

# Opening a pseudoterminal goes through the head of tty_init_dev, and opening a console enters its part. In Debian's
# 6.1 and 6.12, so do stat and open with getname_flags.
cat >load <<'END'
for _ in 1 2 3; do
    : </dev/ptmx
    [[ -e stated ]]
done
: </dev/tty9
: >opened
END
cat >calls.stp <<'END'
global seen
function note(what) { if (pid() == target()) seen[ppfunc() . " " . what]++ }
function note_name(end, name) { if (name == "stated" || name == "opened") note(end . name) }
probe tty.init { note("alias " . name) }
probe kernel.function("tty_init_d*") { note(sprint("wildcard ", int_arg(2) == $idx && pointer_arg(1) == $driver)) }
probe kernel.function("tty_init_dev").return { note(sprint("return ", $return->driver == $driver)) }
probe kernel.function("getname_flags") { note_name("call ", user_string($filename, "")) }
probe kernel.function("getname_flags").return { note_name("return ", user_string($filename, "")) }
probe end { foreach (count = what+ in seen) println(what, " x", count) }
END
expect_calls() {
    tapster calls.stp -c 'bash load' >counts 2>&1
    assert_file counts <<'END'
getname_flags call opened x1
getname_flags call stated x3
getname_flags return opened x1
getname_flags return stated x3
tty_init_dev alias "ptm" x3
tty_init_dev alias "tty" x1
tty_init_dev return 1 x4
tty_init_dev wildcard 1 x4
END
}
expect_calls

# Another run's kprobes hide the instructions that hand over.
start_tracing -e 'probe kernel.function("tty_init_dev"), kernel.function("getname_flags") { }'
if grep -qw kprobe_table /proc/kallsyms; then
    expect_calls
else # Debian's 6.1 for arm64 names no variables.
    ! tapster -p2 -e 'probe kernel.function("tty_init_dev") { }' 2>refusal || fail 'the patched code was accepted'
    assert_match refusal 'does not show which of its code other kprobes have patched'
fi
stop_tracing

# Without addresses there is no reading the code, and no telling namesakes apart.
restriction=$(</proc/sys/kernel/kptr_restrict)
trap 'echo "$restriction" >/proc/sys/kernel/kptr_restrict' EXIT
echo 2 >/proc/sys/kernel/kptr_restrict
run 1 tapster -p2 -e 'probe kernel.function("tty_init_dev") { }'
assert_match stderr "error: cannot count each call of 'tty_init_dev' once: .*kallsyms hides"
run 1 tapster -p2 -e 'probe kernel.function("m_start") { }'
assert_match stderr "error: cannot probe 'm_start': several functions have its name"
echo "$restriction" >/proc/sys/kernel/kptr_restrict

# Each of these files has an m_start of its own. Reading one to its end takes as many calls of it as of m_stop.
run 0 tapster -c 'cat /proc/self/maps /proc/self/mounts /proc/modules' -o counts -e 'global starts, stops, places
  probe kernel.function("m_start") { if (pid() == target()) { starts++; places[addr()] = 1 } }
  probe kernel.function("m_stop").return { if (pid() == target()) stops++ }
  probe end { foreach (place in places) count++; printdln(" ", count, starts - stops) }'
assert_file counts <<<'3 0'
