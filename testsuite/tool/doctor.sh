# shellcheck shell=bash
# --doctor agrees with what scripts meet, as root and as anyone else.
# on: host guests
# shellcheck disable=SC2016

run 0 tapster --doctor
mv stdout findings
assert_match findings '^yes  tracepoints$'
assert_match findings '^yes  CPU sampling$'
assert_match findings '^yes  reading kernel memory$'
if [[ $PLACE == 6.1 ]]; then
    grep -A1 '^no   many uprobes in one link' findings >uprobes
    assert_match uprobes '^     cost: .*milliseconds to remove'
else
    assert_match findings '^yes  many uprobes in one link$'
fi
if [[ $PLACE == host ]]; then
    verdict=no
    [[ ! -e /sys/bus/event_source/devices/kprobe ]] || verdict=yes
    assert_match findings "^$verdict +kernel functions by kprobes"
else
    if [[ $ARCH == arm64 && $PLACE == 6.1 ]]; then
        assert_match findings '^no   kernel functions by fentry'
    else
        assert_match findings '^yes  kernel functions by fentry$'
    fi
    assert_match findings '^yes  kernel functions by kprobes$'
    assert_match findings "^no   kernel locals.*DWARF is not installed"
    assert_match findings "^     .*linux-image-.*-dbg"

    run 0 tapster -L 'kernel.function("vfs_read").return'
    assert_match stdout '^kernel.function\("vfs_read"\).return \$return:long( int)? \$file:struct file\* '
fi

run 1 setpriv --bounding-set=-all --inh-caps=-all tapster --doctor
assert_match stdout '^no   privileges and BTF: .*as root'
assert_no_match stdout '^yes  tracepoints'
