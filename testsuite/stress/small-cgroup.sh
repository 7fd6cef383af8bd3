# shellcheck shell=bash
# In a cgroup with too little memory, the error names the size and the limit, and the kernel kills nothing.
# shellcheck source=testsuite/lib/cgroup.sh
. "$TOP/testsuite/lib/cgroup.sh"
make_small_cgroup
in_cgroup() (echo "$BASHPID" >cgroups/small/cgroup.procs && exec "$@")
printing='probe syscall.getpgid { if (pid() == target()) println("seen") }'

# This brings the files into memory, so that the cgroup is not charged for them.
run 0 tapster -e "$printing" -c 'storm 1 1'

echo 16M >cgroups/small/memory.max
run 1 in_cgroup tapster -s 16 -e "$printing" -c 'storm 1 1'
assert_match stderr "error: the script needs 1[6-9]\.[0-9] MiB of memory to start, and tapster's cgroup has [0-9.]+ MiB left of its limit of 16 MiB"
assert_match stderr '16 MiB of that are the output buffer; -s 1'
run 0 in_cgroup tapster -s 1 -e "$printing" -c 'storm 1 1'
assert_file stdout <<<seen

# Tables stop within the cgroup even if the user allows them more.
echo 32M >cgroups/small/memory.max
run 1 in_cgroup tapster -DMAXMEMORY=1000000 -DMAXACTION=100000000 \
    -e 'global a probe begin { text = sprintf("%400d", 7); while (1) a[n++] = text } probe end, error { println(strlen(a[1000])) }'
assert_match stderr 'its arrays reached the limit of (1[0-9]|2[0-4]) MiB'
assert_match stderr 'cgroup has a limit of 32 MiB, .* so -D MAXMEMORY could not be granted'
assert_file stdout <<<400
assert_match cgroups/small/memory.events '^oom_kill 0'
