# shellcheck shell=bash
# offcpu.stp gives a sleep's length to within 5% of what the sleeper measured, and its periods add up to the whole.

run 0 tapster "$TOP/examples/profiling/offcpu.stp" -G interval=1 -G format=text -o profile -c 'stacks nap 12'
sum() { awk -v RS= -v pattern="$1" '{ sub(/^(#[^\n]*\n)+/, "") } $0 ~ pattern { us += $1; hits += $4 } END { print us, hits }' profile; }
read -r blocked switches < <(sum 'do_nanosleep_.k.*usleep\n +nap\n +main\n')
assert_equal 12 "$switches"
assert_between $(($(<stdout) * 95 / 100)) "$(<stdout)" "$blocked"
assert_match profile '^# up to 1 s$'
read -r blocked switches < <(sum hits)
assert_match profile "^# in all, $blocked us in $switches switches\$"
