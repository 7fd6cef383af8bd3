# shellcheck shell=bash
# on: 6.1 x86_64
# timeout: 3600
# The tools of Debian 12's bpftrace print under tapster what they print under bpftrace.

# shellcheck source=testsuite/lib/bpftrace-tools.sh
. "$TOP/testsuite/lib/bpftrace-tools.sh"
compare_tools 0.17
