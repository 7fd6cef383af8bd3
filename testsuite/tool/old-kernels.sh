# shellcheck shell=bash disable=SC2016
# on: host
# A kernel that is too old is told by the feature that it lacks, and not as a bug.

# check FEATURE REGEX ARGUMENT...
check() {
    OLD_KERNEL_LACKS=$1 LD_PRELOAD=$(command -v old_kernel) run 1 tapster -c orders "${@:3}"
    assert_match stderr "error: this kernel, Linux .*, lacks $2\$"
    assert_match stderr '^note: tapster needs Linux 6.1 or later$'
    assert_equal 2 "$(wc -l <stderr)"
}

script='probe process.function("price") { for (i = 0; i < $discount; i++) println(user_string($order->item)) }'
check rings 'BPF ring buffers' -e "$script"
check fd_array '.* .fd_array.' -e "$script"
check fd_array '.* .fd_array.' --executor=bpf -e 'probe begin { println(1) }'
check sleep 'uprobes that may sleep' -e "$script"
check loop 'the BPF helper bpf_loop' -e "$script"
check copy 'the BPF helper bpf_copy_from_user' -e "$script"

# Such a kernel also lacks types and functions, so a script may fail before any load.
export OLD_KERNEL_LACKS=loop
LD_PRELOAD=$(command -v old_kernel) run 1 tapster -c true -e 'probe kernel.trace("too_new") { }'
assert_match stderr 'lacks the BPF helper bpf_loop$'
LD_PRELOAD=$(command -v old_kernel) tapster --doctor >findings || true
assert_match findings '^no   a recent kernel: this one lacks the BPF helper bpf_loop$'
assert_no_match findings 'CONFIG_.*_EVENTS'
