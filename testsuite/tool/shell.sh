# shellcheck shell=bash
# The interactive shell, through a terminal.
# on: host

export LC_ALL=C.UTF-8 HOME=$PWD TERM=dumb EDITRC=/dev/null VISUAL='sed -i s/tick/tock/g'
cat >given.stp <<'END'
# About n.
global n = 3 # and more

private function f() { return "}" /* { */ }
probe kernel.function("x")?, oneshot { println($1 + n, f(), $#) }
END
cat >dialogue <<'END'
set timeout 30
set stty_init "columns 250"
proc start {} { global spawn_id; spawn tapster -i; expect_after default { exit 1 }; expect "tapster> " }
proc see {text} { global spawn_id; expect -ex $text }
proc enter {line args} { global spawn_id; send "$line\r"; see "\n"; foreach text $args { see $text }; see "tapster> " }
proc tab {keys completed} { global spawn_id; send -- "$keys\t"; see $completed }
proc abandon {} { global spawn_id; send "\003"; see "\ntapster> " }

start
enter run "the script is empty"
enter "global ticks"
send "probe timer.ms(10) \{\r"; see "... "
enter "  if (!ticks++) println(\"tick \", 6 * 7) \}"
enter {add probe end { println("stopped ", ticks > 0) }}
enter {probe begin { println( }  )} "error"
enter list "1  global ticks" "2  probe timer.ms(10)" "3  probe end"
foreach round {1 2} {
    send "run\r"; see "tick 42"
    send "\003"; see "stopped 1"; see "tapster> "
}
send "edit 3\r"; see "ticks > 0) \}"
enter "\b\b\b, \"!\") \}"
enter "run -T 0.1" "stopped 1!"
enter "delete 9" "there is no item"
enter "delete 3"
enter edit
enter "save saved.stp"
enter nonsense "is no command"
send "probe end \{\r"; see "... "; abandon

tab "poi" "points "; abandon
tab "load giv" "given.stp"; enter ""
enter list "1  # About n." "global n = 3 # and more" "2  private function" "3  probe kernel"
enter "run 4" "7\}1"
tab "example iot" "iotop"; abandon
tab "probe kernel.tra" "kernel.trace(\""
tab "sched_process_for" "sched_process_fork\")"
tab " \{ execn" "execname()"
tab "; \$chi" "\$child"
tab "->real_par" "real_parent"
tab "->tgi" "tgid"
tab "; @cast(0, \"file\")->f_ino" "f_inode"; abandon
tab "probe procfs(\"a\").wr" ".write"; abandon
tab "probe syscall.flock \{ operation_s" "operation_str"; abandon
tab "example io" "iostats"; see "tapster> example io"; abandon
enter "delete all"
send "probe oneshot \{\r"; see "... "
enter "println(strlen(\"\u017c\")) \}"
send "edit 1\r"; see "println"
enter ""
enter run "2\r"
enter "points input.c*" "input.char char:string"
send "quit\r"; expect eof

start
send "\020\020"; see "points input.c*"; abandon
send "\004"; expect eof
exit [lindex [wait] 3]
END
expect dialogue >stdout || { tail -n 20 stdout >&2 && false; }
assert_file saved.stp <<'END'
global tocks
probe timer.ms(10) {
  if (!tocks++) println("tock ", 6 * 7) }
END

# Whatever is loaded and saved again is the same script.
for example in "$TOP"/examples/*/*.stp; do
    printf '%s\n' "load $example" 'save again.stp' | tapster -i >/dev/null
    diff <(tr -d ' \n' <"$example") <(tr -d ' \n' <again.stp)
done
