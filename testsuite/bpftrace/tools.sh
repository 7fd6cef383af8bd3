# shellcheck shell=bash
# on: 6.12 x86_64
# timeout: 900
# The tools of both of Debian's bpftrace packages start and end from where they are installed. peers/ compares their output.

# shellcheck source=testsuite/lib/peers.sh
. "$TOP/testsuite/lib/peers.sh"

# These name what this kernel or this C library does not have, or does not let be probed.
declare -A missing=(
    [/usr/sbin/biolatency.bt]=blk_account_io_done
    [/usr/sbin/biosnoop.bt]=blk_account_io_done
    [/usr/sbin/biostacks.bt]=blk_account_io_start
    [/usr/sbin/swapin.bt]=swap_readpage
    [/usr/sbin/threadsnoop.bt]=pthread_create
    [$peers/usr/sbin/runqlen.bt]=nr_queued
)

modprobe -a xfs md_mod
trap 'modprobe -r xfs md_mod' EXIT
tools=(/usr/sbin/*.bt "$peers"/usr/sbin/*.bt)
assert_between 77 200 ${#tools[@]}
wrong=()
for tool in "${tools[@]}"; do
    status=0
    tapster -c '/run/bin/busybox true' "$tool" >stdout 2>stderr || status=$?
    if [[ ${missing[$tool]:-} ]]; then grep -q "error: .*${missing[$tool]}" stderr; else ((status == 0)); fi ||
        wrong+=("$tool ended with status $status: $(grep -m 1 error: stderr || true)")
done
assert_equal '' "$(printf '%s\n' "${wrong[@]}")"
