# shellcheck shell=bash
# on: host
# Each reason for an exit in the kernel's headers has the same name in kvm_exit_reason_str().

echo '#include <asm/vmx.h>
#include <asm/svm.h>' | gcc -dM -E - |
    sed -nE 's/^#define EXIT_REASON_(\w+) ([0-9]+)$/1 \2 \1/p; s/^#define SVM_EXIT_(\w+) (0x\w+)$/2 \2 \1/p' |
    grep -v 'EXCP' >reasons
assert_between 150 1000 "$(wc -l <reasons)"
cat >>reasons <<END
2 0x4e EXCP_14
1 999 0x3e7
3 1 0x1
END
awk '{ print "probe begin(" NR ") { println(kvm_exit_reason_str(" $1 ", " $2 ")) }" }' reasons >script.stp
run 0 tapster script.stp -c true
cut -d ' ' -f 3 reasons | assert_file stdout
