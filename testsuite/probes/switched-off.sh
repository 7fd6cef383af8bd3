# shellcheck shell=bash disable=SC2016
# A probe whose condition can never hold again is detached. One that can be turned on again stays, and loses no hit.

# count-links N: makes 20 calls. Halfway, it waits for tapster to close N links, notes how many it has closed, and runs uname.
cat >count-links <<'END'
links() { cat /proc/$PPID/fdinfo/* 2>/dev/null | grep -c ^link_type; }
before=$(links)
getsids 5
for ((tries = 0; tries < 100 && $(links) != before - $1; tries++)); do sleep 0.1; done
sleep 0.3
echo $((before - $(links))) >detached
uname >/dev/null
getsids 5
END

# check DETACHED HITS SCRIPT
check() {
    run 0 tapster "${PATIENT[@]}" -e "global hits; $3 probe end { println(hits) }" -c "bash count-links $1"
    assert_equal "$1 $2" "$(<detached) $(<stdout)"
}

check 1 3 'global on = 1; probe syscall.getsid if (on) { if (++hits == 3) on = 0 }'
check 1 3 'global done; probe begin { done = 0 } function stop() { done = 2 }
    probe syscall_any.return if (!done) { if (name == "getsid" && ++hits == 3) stop() }'
check 1 4 'global on; probe begin { on = 1 }
    probe kernel.trace("sys_enter") if (on) { if ($id == @const("__NR_getsid") && ++hits == 4) delete on }'

# Each of these turns its probe on again halfway.
again='probe kernel.trace("sched_process_exec") { if (execname() == "uname")'
check 0 13 "global on = 1; probe syscall.getsid if (on) { if (++hits == 3) on = 0 } $again on = 1 }"
check 0 13 "global on = 1; probe syscall.getsid if (on) { if (++hits == 3) on = 0 } $again on++ }"
check 0 13 "global done; probe syscall.getsid if (!done) { if (++hits == 3) done = 1 } $again delete done }"
check 0 13 "global done; probe syscall.getsid if (!done) { if (++hits == 3) done = 1 } $again done = hits - 3 }"

# System calls share a program, which the other probe still needs.
check 0 203 'global on = 1, calls; probe syscall.getsid if (on) { if (++calls == 3) on = 0; hits++ }
    probe syscall.getsid { hits += 10 }'
