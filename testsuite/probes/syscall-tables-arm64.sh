# shellcheck shell=bash
# on: guests arm64
# The table of system calls agrees with the kernel's headers.

echo '#include <asm/unistd.h>' | gcc -dM -E - |
    sed -n 's/^#define __NR_\([a-z0-9_]*\) .*/__NR_\1 \1/p' | grep -vE ' (syscalls|arch_specific_syscall)$' |
    gcc -E -P -include asm/unistd.h - >numbers
assert_between 300 1000 "$(wc -l <numbers)"
run 0 tapster -D MAXACTION=10000 -e 'probe oneshot { for (n = 0; n < 512; n++) println(n, " ", syscall_name(n)) }'
assert_equal '' "$(grep -vxFf stdout numbers || :)"
