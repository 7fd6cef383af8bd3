# shellcheck shell=bash
# Printing each write makes tapster write, but only once for each batch: the output does not grow by itself.
run 0 tapster -T 1 -e 'global started
    probe timer.ms(10) { if (!started++) println("start") }
    probe syscall.write { if (pid() == stp_pid()) printf("write %d\n", count) }'
assert_empty stderr
assert_between 2 200 "$(wc -l <stdout)"
