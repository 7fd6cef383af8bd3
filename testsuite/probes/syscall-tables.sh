# shellcheck shell=bash
# on: host
# The tables of system calls agree with the kernel's headers, and every variable of every call compiles.

header=/usr/include/x86_64-linux-gnu/asm/unistd_64.h
sed -n 's/^#define __NR_\([a-z0-9_]*\) \([0-9]*\)$/\2 \1/p' $header >numbers
assert_between 350 1000 "$(wc -l <numbers)"
run 0 tapster -D MAXACTION=10000 -e 'probe oneshot { for (n = 0; n < 512; n++) println(n, " ", syscall_name(n)) }'
assert_equal '' "$(grep -vxFf stdout numbers || :)"

run 0 tapster -L 'syscall.*, syscall.*.return'
assert_between 800 2000 "$(wc -l <stdout)"
assert_no_match stdout ':unknown'
awk '{ printf "probe %s {", $1
       for (i = 2; i <= NF; i++) if (split($i, parts, ":") > 1 && parts[1] !~ /^[$]/) printf " print(%s)", parts[1]
       print " }" }' stdout >everything.stp
run 0 tapster -p2 everything.stp
assert_empty stderr
