# shellcheck shell=bash disable=SC2016
# The life of a pair of virtual devices, and one packet on the loopback.
# shellcheck source=testsuite/lib/network.sh
. "$TOP/testsuite/lib/network.sh"

sysctl -q net.ipv6.conf.default.disable_ipv6=1
modprobe veth
cat >changes <<'END'
link add left address 02:00:00:00:00:01 type veth peer name right
link set left mtu 1400
link set left address 02:00:00:00:00:ab
link set left up
link set left promisc on
link set left promisc off
link set left allmulticast on
link set left multicast off
link set left down
link delete left
END
run 0 tapster -c 'sh -c "ip -batch changes; converse 4 greet; busybox ifconfig lo mtu 9000; cat /sys/class/net/lo/statistics/rx_bytes >/dev/null"' -e '
  // The kernel may still be removing the devices of an earlier test.
  probe netdev.{register, unregister, open, close} { if (target_set_pid(pid())) printdln(" ", pn(), dev_name) }
  probe netdev.change_mtu { printdln(" ", pn(), dev_name, old_mtu, new_mtu) }
  probe netdev.change_mac { printdln(" ", pn(), dev_name, old_mac, new_mac, mac_len) }
  probe netdev.set_promiscuity { printdln(" ", pn(), dev_name, inc, enable, disable) }
  probe netdev.change_rx_flag { printf("%s %s %#x\n", pn(), dev_name, flags) }
  probe netdev.{transmit, hard_transmit, rx, receive} {
    printf("%s %s %d %#x %d\n", pn(), dev_name, length, ntohs(protocol), truesize > length)
  }
  probe netdev.ioctl { if (execname() == "busybox") printf("%s %#x %s\n", pn(), cmd, arg) }
  probe netdev.get_stats { if (execname() == "cat") printdln(" ", pn(), dev_name) }'
assert_empty stderr
assert_file stdout <<'END'
netdev.register right
netdev.register left
netdev.change_mtu left 1500 1400
netdev.change_mac left 02:00:00:00:00:01 02:00:00:00:00:ab 6
netdev.open left
netdev.set_promiscuity left 1 1 0
netdev.change_rx_flag left 0x100
netdev.set_promiscuity left -1 0 1
netdev.change_rx_flag left 0x100
netdev.change_rx_flag left 0x200
netdev.change_rx_flag left 0x1000
netdev.close left
netdev.unregister left
netdev.unregister right
netdev.transmit lo 47 0x800 1
netdev.hard_transmit lo 47 0x800 1
netdev.rx lo 33 0x800 1
netdev.receive lo 33 0x800 1
netdev.ioctl 0x8922 lo
netdev.change_mtu lo 65536 9000
netdev.get_stats lo
END
