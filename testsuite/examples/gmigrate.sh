# shellcheck shell=bash
# on: host guests
# gmigrate.stp agrees with Go's own execution trace for each goroutine whose whole life that covers.
mkfifo input
cp "$(command -v go-migrants)" migrants
./migrants <input >trace 2>progress &
program=$!
exec 3>input
wait_for grep -q ready progress
start_tracing "$TOP/examples/languages/gmigrate.stp" -G top=1000 -x $program
echo >&3
wait_for grep -q 'done' progress
stop_tracing
echo >&3
wait $program

# The trace says which thread takes each processor, and on which processor each goroutine starts.
# But a thread that leaves a system call can take the processor from another that is in one, and then the
# trace only shows that the other's goroutine is blocked.
if [[ $ARCH == x86_64 ]]; then reader=$(go env GOTOOLDIR)/trace; else reader=go-trace; fi
"$reader" -d trace 2>/dev/null | tr '=' ' ' | awk '
    $2 == "ProcStart" { thread[$4] = $10; is_taken[$4] = 0 }
    $2 == "GoSysBlock" { is_taken[$4] = 1 }
    $2 == "GoStart" && is_taken[$4] { thread[$4] = last[$6]; is_taken[$4] = 0 }
    $2 == "GoCreate" { created[$10] = 1 }
    $2 ~ /^GoStart/ { if ($6 in last && last[$6] != thread[$4]) moves[$6]++; last[$6] = thread[$4] }
    $2 == "GoEnd" && $6 in created && $6 != 1 { print $6, moves[$6] + 0 }' | sort -n >expected
assert_between 11 20 "$(wc -l <expected)"
assert_between 10 1000 "$(awk '{ sum += $2 } END { print sum }' expected)"
awk 'NR == FNR { moves[$1] = $2; next } { print $1, moves[$1] + 0 }' stdout expected | assert_file expected

assert_match stdout '^ +G +N\(migrate\) +migrate/s +PID$'
tail -n +2 stdout | sort -c -s -k2,2nr
