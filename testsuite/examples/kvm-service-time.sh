# shellcheck shell=bash
# kvm-service-time.stp counts the exits of a tiny virtual machine, and times those that it comes back from.

modprobe kvm_amd
run 0 tapster "$TOP/examples/virtualization/kvm-service-time.stp" -c tiny_machine
assert_empty stderr
assert_match stdout '^CPUID +25 +[1-9]'
assert_match stdout '^HLT +1$'
read -r _ exits total least average most < <(grep '^IOIO ' stdout)
assert_equal 10 "$exits"
assert_between 2000 "$average" "$least"
assert_between "$average" "$total" "$most"
assert_equal $((total / 10)) "$average"
