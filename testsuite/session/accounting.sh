# shellcheck shell=bash
# Under load, every hit and every record is either there or reported.
# shellcheck disable=SC2016

hit='probe hit = kernel.trace("sys_enter") { if ($id != '"$SYS_GETSID"' || execname() != "getsids") next }'
reported() {
    sed -n "s/^tapster: warning: \([0-9]*\) $1.*/\1/p" stderr | awk '{ sum += $1 } END { print sum + 0 }'
}

# The timer competes with both CPUs for the lock, and its retries are no skipped hits.
run 0 tapster -DSTP_NO_OVERLOAD -c 'getsids 20000' -e "$hit"'
    global count, total
    probe hit { count[cpu()]++ }
    probe timer.ms(5), end { foreach (c in count) total += count[c]; delete count }
    probe end(1) { println(total) }'
assert_equal 40000 $(($(<stdout) + $(reported 'hits\? skipped')))

# The pipe is not read until the command has ended.
{ tapster -DSTP_NO_OVERLOAD -s 1 -c 'getsids 50000; touch finished' -e "$hit"' probe hit { printf("%200d\n", tid()) }' 2>stderr; } |
    { wait_for test -e finished && wc -l >printed; }
assert_between 1 99999 "$(reported 'output records lost')"
assert_equal 100000 $(($(<printed) + $(reported 'output records lost')))

# A script that prints on each of tapster's own writes still ends.
run 0 tapster -T 1 -e 'probe kernel.trace("sys_enter") { println($id) } probe end { println("end") }'
assert_equal end "$(tail -n 1 stdout)"
