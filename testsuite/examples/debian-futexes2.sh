# shellcheck shell=bash
# Debian's futexes2.stp asks a futex's key for its inode, which the kernel no longer keeps there.

run 0 tapster /usr/share/systemtap/examples/process/futexes2.stp -c 'file_futex lock'
assert_match stdout "^file_futex\[[0-9]+\] lock INODE:$PWD/lock\+0x1008 contended 3 times"
