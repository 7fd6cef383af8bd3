# shellcheck shell=bash
# kvm-service-time.stp counts the exits of a tiny virtual machine, and times those that it comes back from.

[[ $ARCH != x86_64 ]] || modprobe kvm_amd
run 0 tapster "$TOP/examples/virtualization/kvm-service-time.stp" -c tiny_machine
assert_empty stderr
if [[ $ARCH == x86_64 ]]; then
    assert_match stdout '^CPUID +25 +[1-9]'
    assert_match stdout '^HLT +1$'
    assert_match stdout '^IOIO +10 '
else
    assert_match stdout '^HVC64 +25 +[1-9]'
    assert_match stdout '^DABT_LOW +11 '
fi
read -r _ _ total least average most < <(grep -E '^(IOIO|DABT_LOW) ' stdout)
assert_between 2000 "$average" "$least"
assert_between "$average" "$total" "$most"
assert_equal $((total / 10)) "$average"
