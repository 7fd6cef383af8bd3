# shellcheck shell=bash
# The guest is what doc/contributing/testing.md promises, so that other tests can rely on it.

uname -r >release
assert_match release "^${PLACE/newest/([7-9]|[1-9][0-9])}\."
assert_equal 2 "$(nproc)"
assert_equal 0-1 "$(</sys/devices/system/node/online)"
assert_equal $((512 << 11)) "$(</sys/block/vda/size)"
assert_equal 1 "$(</sys/class/net/lo/carrier)"
assert_equal 1 "$(</proc/sys/kernel/panic_on_rcu_stall)"
assert_no_match /proc/mounts tracefs
[[ -s /sys/kernel/btf/vmlinux ]] || fail 'no BTF'
[[ ! -e /usr/lib/debug/boot/vmlinux-$(<release) ]] || fail 'debuginfo that no test asked for'

[[ $ARCH != x86_64 ]] || modprobe kvm_amd
[[ -c /dev/kvm ]] || fail 'no KVM'
