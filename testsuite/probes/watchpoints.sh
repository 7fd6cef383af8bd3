# shellcheck shell=bash disable=SC2016
# on: guests kallsyms-all
# Watchpoints on the kernel's variables.

ratio=/proc/sys/vm/dirty_ratio
before=$(<$ratio)
address=0x$(awk '$3 == "vm_dirty_ratio" { print $1 }' /proc/kallsyms)
run 0 tapster -c "sh -c 'read was <$ratio; echo 33 >$ratio; echo \$was >$ratio'" -e 'global reads
  probe kernel.data("vm_dirty_ratio").write { printdln(" ", execname(), kernel_int($1)) }
  probe kernel.data($1).length(4).rw { reads += pid() == target() }
  probe end { println(reads > 2) }' "$address"
# The handler runs after the access on x86-64, and before it on arm64.
if [[ $ARCH == x86_64 ]]; then values=(33 "$(<$ratio)"); else values=("$before" 33); fi
printf '%s\n' "${values[@]/#/sh }" 1 | assert_file stdout

run 1 tapster -e 'probe kernel.data("jiffies").write, kernel.data("jiffies").rw, kernel.data("vm_dirty_ratio").rw,
    kernel.data("vm_dirty_bytes").rw, kernel.data("vm_swappiness").rw { }'
assert_match stderr "debug registers are all in use"
