# shellcheck shell=bash
# offcpu.stp gives a sleep's length to within 5% of what the sleeper measured, and its periods add up to the whole.

# At a real-time priority the sleeper is never preempted, so it is blocked whenever it is off its CPU.
run 0 tapster "$TOP/examples/profiling/offcpu.stp" -G interval=1 -G format=text -o profile -d "$(command -v stacks)" \
    -c 'sh -c "chrt -f 50 stacks nap 4 400; until grep -q up.to profile; do sleep 0.1; done"'
read -r elapsed off_cpu <stdout
sum() { awk -v RS= -v pattern="$1" '{ sub(/^(#[^\n]*\n)+/, "") } $0 ~ pattern { us += $1; hits += $4 } END { print us, hits }' profile; }
read -r blocked switches < <(sum 'do_nanosleep_.k.*usleep\n +nap\n +main\n')
assert_equal 4 "$switches"
assert_between $((off_cpu * 95 / 100)) "$elapsed" "$blocked"
assert_match profile '^# up to 1 s$'
read -r blocked switches < <(sum hits)
assert_match profile "^# in all, $blocked us in $switches switches\$"
