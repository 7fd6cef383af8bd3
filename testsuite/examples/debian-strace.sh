# shellcheck shell=bash
# SystemTap's own strace.stp, from Debian's systemtap-doc, runs unchanged.
strace=/usr/share/systemtap/examples/process/strace.stp

run 0 tapster -w "$strace" -c 'transfer 2 1 5'
assert_empty stderr
assert_match stdout '^[A-Z][a-z]{2} [A-Z][a-z]{2} [ 0-9]{2} [0-9:]{8} [0-9]{4}\.[0-9]{6} exit_group\(0\) = $'
sed -E -n '/dev.zero/,$ { s/^[^.]*\.[0-9]{6} //; s/0x[0-9a-f]+/ADDRESS/; s/ $//; p }' stdout >calls
assert_file calls <<'END'
openat(AT_FDCWD, "/dev/zero", O_RDONLY) = 3
openat(AT_FDCWD, "/dev/null", O_WRONLY) = 4
read(3, ADDRESS, 5) = 5
read(3, ADDRESS, 5) = 5
write(4, "\0\0\0\0\0", 5) = 5
read(4, ADDRESS, 5) = -9 (EBADF)
exit_group(0) =
END

run 0 tapster -w "$strace" -G follow_fork=1 -G timestamp=0 -G elapsed_time=1 -c 'sh -c "transfer 3 0 7; :"'
assert_equal 3 "$(grep -cE '^transfer\[[0-9]+\] read\(3, 0x[0-9a-f]+, 7\) = 7( <[0-9.]+>)?$' stdout)"

# Paths in pages that the program has not touched yet.
run 0 tapster -w "$strace" -G timestamp=0 -c cold_paths
assert_match stdout '^openat\(AT_FDCWD, "/dev/../dev/null", O_WRONLY\) = 3$'
assert_match stdout '^openat\(AT_FDCWD, "/no/such/file", O_WRONLY\) = -2 '
assert_match stdout '^execve\("/bin/true", \["true", "--so"\].*\) = 0$'
assert_empty stderr
