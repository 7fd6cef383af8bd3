# shellcheck shell=bash
# cpus: 4
# timeout: 200
# The count stays true when the target forks and execs in a storm, dies, or loses a CPU.
count='global n; probe syscall.getpgid { if (target_set_pid(pid())) n++ } probe timer.ms(10) { if (n < 0) exit() } probe end { println(n) }'

cat >forks <<'END'
for i in $(seq 40); do storm 2 50 & done
wait
exec storm 1 7
END
storm 1 100000000 & # a stranger
run 0 tapster "${PATIENT[@]}" -e "$count" -c 'sh forks'
kill $!
assert_file stdout <<<4007
# Linux 7 may skip the library's probe on exits while another thread is preempted in it. The count does not depend on it.
[[ $PLACE != newest ]] || sed -i '/skipped by the kernel/d' stderr
assert_no_match stderr 'skipped|lost'

echo 'storm 4 100; kill -KILL $$' >dies
run 1 tapster -e "$count" -c 'sh dies'
assert_file stdout <<<400
assert_match stderr 'ended by signal 9'

online=/sys/devices/system/cpu/cpu3/online
trap 'echo 1 >$online' EXIT
cat >unplugs <<'END'
links() { cat /proc/$PPID/fdinfo/* 2>/dev/null | grep ^link_id; }
storm 4 20000 &
echo 0 >"$1"
wait
storm 3 1000
before=$(links)
echo 1 >"$1"
while [ "$(links)" = "$before" ]; do sleep 0.05; done # until tapster has noticed
storm 4 1000
END
run 0 tapster "${PATIENT[@]}" -e "$count probe timer.profile { if (n < 0) exit() }" -c "sh unplugs $online"
assert_file stdout <<<87000
assert_match stderr '^tapster: warning: 1 gap in sampling, as a CPU came online'
