# shellcheck shell=bash disable=SC2016
# A ping crosses a router and its bridge, and an ARP request crosses the bridge alone.
# shellcheck source=testsuite/lib/network.sh
. "$TOP/testsuite/lib/network.sh"
# shellcheck source=testsuite/lib/router.sh
. "$TOP/testsuite/lib/router.sh"

ip link add spare type veth peer name spare_end
ip link set spare master switch up
ip link set spare_end arp off up
sysctl -q net.ipv6.conf.{switch,to_far}.{disable_ipv6=0,accept_dad=0} net.ipv6.conf.all.forwarding=1
ip -batch - <<'END'
address add fd01::1/64 dev switch nodad
address add fd02::1/64 dev to_far nodad
END
for side in near:1 far:2; do
    ip -netns "${side%:*}" -batch - <<END
address add fd0${side#*:}::2/64 dev ${side%:*}0 nodad
route add ::/0 via fd0${side#*:}::1
END
done
wait_for sh -c 'bridge link show dev spare | grep -q forwarding'
wait_for ip netns exec near ping -c 1 -W 1 -q fd02::2 >/dev/null

run 0 tapster -c 'ip netns exec near sh -c "for to in 10.9.2.2 fd02::2; do ping -c 1 -W 20 -s 333 \$to >/dev/null; done"' -e '
  @define way %( pn(), pf, indev_name . ">" . outdev_name %)
  probe netfilter.{ipv4, ipv6}.forward { if (length > 333) printdln(" ", @way, length, protocol, saddr, daddr) }
  probe netfilter.bridge.{pre_routing, local_in, local_out, post_routing} {
    if (protocol == 0x800) printdln(" ", @way, length)
  }
  probe netfilter.bridge.forward { if (protocol == 0x806) printdln(" ", @way, length) }
  probe netfilter.arp.{in, out, forward} {
    if (ar_op == 1 && ar_tip == "10.9.1.1") printdln(" ", @way, ar_hrd, ar_pro, ar_hln, ar_pln, ar_sha, ar_sip)
  }'
assert_empty stderr
sed 's/:0000:0000:0000:0000:0000:0000:000/::/g' stdout | sort -u >events
assert_file events <<'END'
netfilter.arp.forward arp to_near>spare 1 2048 6 4 02:00:00:00:01:02 10.9.1.2
netfilter.arp.in arp switch> 1 2048 6 4 02:00:00:00:01:02 10.9.1.2
netfilter.arp.out arp >near0 1 2048 6 4 02:00:00:00:01:02 10.9.1.2
netfilter.bridge.forward bridge to_near>spare 28
netfilter.bridge.local_in bridge to_near> 361
netfilter.bridge.local_out bridge >to_near 361
netfilter.bridge.post_routing bridge >to_near 361
netfilter.bridge.pre_routing bridge to_near> 361
netfilter.ipv4.forward ipv4 switch>to_far 361 1 10.9.1.2 10.9.2.2
netfilter.ipv4.forward ipv4 to_far>switch 361 1 10.9.2.2 10.9.1.2
netfilter.ipv6.forward ipv6 switch>to_far 381 58 fd01::2 fd02::2
netfilter.ipv6.forward ipv6 to_far>switch 381 58 fd02::2 fd01::2
END
