# shellcheck shell=bash disable=SC2016
# timeout: 240
# Return probes on a wildcard see every return, however many threads sleep in those functions.
run 0 tapster -l 'kernel.function("hrtimer_*")'
assert_between 17 100 "$(wc -l <stdout)"

cat >returns.stp <<'END'
@define is_sleep %( (pid() == target() && ppfunc() == "hrtimer_nanosleep") %)
global plain, paired, last%[4096], ordered
probe kernel.function("hrtimer_*").return { if (@is_sleep) { plain++; last[tid()] = 1 } }
probe kernel.function("hrtimer_*").return {
  if (@is_sleep) { paired += @entry(tid()) == tid(); ordered += last[tid()] }
}
probe end { printdln(" ", plain, paired, ordered) }
END
for count in 60 3000; do
    run 0 tapster returns.stp -c "sleepers $count"
    assert_file stdout <<<"$count $count $count"
    assert_no_match stderr 'missed|lack of room'
done
