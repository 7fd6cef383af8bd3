# shellcheck shell=bash disable=SC2016
# timeout: 240
# A handler too large for the verifier is refused by a stated limit, and one just within that loads and is right.

# A smaller handler comes first, since those of system calls share programs where they fit.
write_script() {
    echo 'global a, small; probe syscall.getpgid { if (pid() == target()) small++ }'
    echo '  probe syscall.getpgid { if (pid() != target()) next; x = pid() - target() + 1000; y = 0'
    seq "$1" | sed 's/.*/if (x > &) y = &; if (y \& 1) a[& % 7] += y/'
    echo '} probe end { foreach (k in a) sum += a[k]; println(small, " ", sum) }'
}

write_script 2500 >large.stp
run 1 tapster large.stp -c 'storm 1 1'
assert_match stderr '^large.stp:2:9: error: this handler is too large for the kernel: it takes [0-9]+ BPF instructions, and the limit is 100000$'
assert_no_match stderr 'bug'

taken=$(sed -n 's/.* it takes \([0-9]*\) .*/\1/p' stderr)
lines=$((2500 * 99000 / taken))
write_script $lines >within.stp
run 0 tapster -DSTP_NO_OVERLOAD within.stp -c 'storm 1 1'
# The odd numbers up to 999 add up to 500 squared, and y stays 999 from then on.
assert_file stdout <<<"1 $((500 * 500 + 999 * (lines - 999)))"
