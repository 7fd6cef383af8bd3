# shellcheck shell=bash
# cpus: 2 serial
# timeout: 300
# Functions drawn at random from those that a mixed load calls are counted as the kernel's function tracer counts them,
# plus the calls that enter a split function's part directly; or else the probe is refused, with the reason.
# STRESS_FUNCTIONS is how many, STRESS_SEED picks others, and STRESS_AMONG is a regular expression for their symbols.
# STRESS_ENDING=.return counts returns.
# What the load calls differs a little from run to run, and so would the draw. Without STRESS_FUNCTIONS, the test
# therefore takes these, of which some are split and one is in a module.
fixed='^(copy_process|do_epoll_wait|ext4_sync_file|getname_flags|tcp_connect|tty_init_dev|unix_stream_sendmsg|vfs_rename)($|[.])'
[[ ! ${STRESS_FUNCTIONS:-} ]] || fixed=''
source "$TOP/testsuite/lib/disk.sh"

mount_blank_disk
mkdir tracing
mount -t tracefs none tracing
trap 'echo nop >tracing/current_tracer; echo 0 >tracing/options/raw; echo >tracing/set_ftrace_filter
      echo 1 >tracing/tracing_on; echo 1408 >tracing/buffer_size_kb; umount tracing disk' EXIT
python3 "$TOP/testsuite/lib/compare-with-ftrace.py" "${STRESS_FUNCTIONS:-8}" "${STRESS_SEED:-1}" \
    "${STRESS_AMONG:-$fixed}" "${STRESS_ENDING:-}" mixed_load disk
