# shellcheck shell=bash disable=SC2016
# interrupts.stp counts no fewer interrupts than the kernel does within the run, and no more than it does around it.

[[ $ARCH == x86_64 ]] && timer=local_timer || timer=arch_timer
cat >load <<'END'
cat /proc/interrupts /proc/softirqs >first
dd if=/dev/vda of=/dev/null bs=4k count=100 iflag=direct status=none
/usr/bin/python3 -ISc 'import _socket
own = _socket.socket(_socket.AF_INET, _socket.SOCK_DGRAM)
own.bind(("127.0.0.1", 0))
for _ in range(100): own.sendto(b"x", own.getsockname())'
cat /proc/interrupts /proc/softirqs >last
END
cat /proc/interrupts /proc/softirqs >before
run 0 tapster "$TOP/examples/cpu/interrupts.stp" -G per_cpu=1 -G top=1000 --format=json -o json -c 'sh -e load'
cat /proc/interrupts /proc/softirqs >after
assert_file stderr <<<'WARNING: interrupts belong to no process, so those of the whole host are counted'
jq '.fields // empty' json >rows

# growth REGEX FILE FILE: of the kernel's counters in the lines that match.
growth() {
    awk -v pattern="$1" '$0 ~ pattern { sum += (NR == FNR ? -1 : 1) * ($2 + $3) } END { print sum }' "$2" "$3"
}

# agrees KIND NAME REGEX. Each CPU may still be in a handler when the run ends.
agrees() {
    assert_between $(($(growth "$3" first last) - 2)) "$(growth "$3" before after)" "$(jq -s --arg kind "$1" \
        --arg name "$2" 'map(select(.kind == $kind and (.name | test($name))).count) | add // 0' rows)"
}
agrees hard "^$timer$" 'LOC:|arch_timer'
agrees hard '^virtio.*-req' 'virtio.*-req'
agrees soft '^NET_RX$' NET_RX:
assert_equal true "$(jq -s 'map(select(.name == "NET_RX")) | length > 0 and all(.total_us >= .max_us and .cpus != "all")' rows)"

run 0 tapster -p2 -e 'probe hardirq.entry, hardirq.exit { println(name) }'
