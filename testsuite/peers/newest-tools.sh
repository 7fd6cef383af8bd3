# shellcheck shell=bash
# on: guests x86_64
# timeout: 3600
# The tools of the newest bpftrace print under tapster what they print under bpftrace.

# shellcheck source=testsuite/lib/bpftrace-tools.sh
. "$TOP/testsuite/lib/bpftrace-tools.sh"
compare_tools newest
