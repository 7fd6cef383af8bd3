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
run 0 tapster -e "$count" -c 'sh forks'
kill $!
assert_file stdout <<<4007
assert_no_match stderr 'skipped|lost'

echo 'storm 4 100; kill -KILL $$' >dies
run 1 tapster -e "$count" -c 'sh dies'
assert_file stdout <<<400
assert_match stderr 'ended by signal 9'

online=/sys/devices/system/cpu/cpu3/online
trap 'echo 1 >$online' EXIT
echo "storm 4 20000 & echo 0 >$online; wait; storm 3 1000; echo 1 >$online; storm 4 1000" >unplugs
run 0 tapster -e "$count probe timer.profile { if (n < 0) exit() }" -c 'sh unplugs'
assert_file stdout <<<87000
assert_match stderr '^tapster: warning: 1 gap in sampling, as a CPU came online'
