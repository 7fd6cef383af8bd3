# shellcheck shell=bash
# on: 6.12 x86_64
# timeout: 900
# The tools of both of Debian's bpftrace packages start and end from where they are installed. peers/ compares their output.

# shellcheck source=testsuite/lib/peers.sh
. "$TOP/testsuite/lib/peers.sh"

# The newest bpftrace refuses these too: they name what this kernel or this C library does not have.
declare -A missing=(
    [/usr/sbin/swapin.bt]=swap_readpage
    [/usr/sbin/threadsnoop.bt]=pthread_create
    [$peers/usr/sbin/runqlen.bt]=nr_queued
)

modprobe -a xfs md_mod
trap 'modprobe -r xfs md_mod' EXIT
tools=(/usr/sbin/*.bt "$peers"/usr/sbin/*.bt)
assert_between 77 200 ${#tools[@]}
for tool in "${tools[@]}"; do
    if [[ ${missing[$tool]:-} ]]; then
        run 1 tapster -c '/run/bin/busybox true' "$tool"
        assert_match stderr "error: .*${missing[$tool]}"
    else
        run 0 tapster -c '/run/bin/busybox true' "$tool"
    fi
done
