# shellcheck shell=bash disable=SC2016
# on: host
# When tapster has no descriptor left for a program's tables, it says that, and does not blame the program.
for copy in $(seq 80); do cp "$(command -v stacks)" "copy$copy"; done
run 0 prlimit --nofile=48 tapster -c 'sh -c "for copy in ./copy*; do \$copy deep 1; done"' -e 'global stacks
    probe syscall.getppid { if (target_set_pid(pid())) stacks[ubacktrace()]++ }
    probe end { foreach (stack in stacks) print_ustack(stack) }'
assert_match stderr 'files? not read for names and unwind tables because tapster ran out of descriptors'
assert_no_match stderr 'neither unwind tables'
