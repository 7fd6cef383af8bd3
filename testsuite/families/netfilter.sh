# shellcheck shell=bash disable=SC2016
# IP packets pass the hooks in order, though no rule is loaded.
# shellcheck source=testsuite/lib/network.sh
. "$TOP/testsuite/lib/network.sh"

ip link set lo mtu 1500
run 0 tapster -c 'sh -c "converse 4 greet refused large; converse 6 greet"' -e '
  probe netfilter.{ipv4, ipv6}.{pre_routing, local_in, local_out, post_routing} {
    printdln(" ", str_replace(pn(), pf, "ip"), pf, family, indev_name . ">" . outdev_name, !indev, !outdev, length, protocol, saddr, sport, daddr,
             dport, sprint(urg, ack, psh, rst, syn, fin), kernel_char(iphdr) >> 4)
  }
  probe netfilter.ipv4.local_in {
    if (length != 33) next
    printdln(" ", substr(data_hex, 0, 8), substr(data_hex, 56, 99), substr(data_str, strlen(data_str) - 6, 6),
             nf_drop, nf_accept, nf_stolen, nf_queue, nf_repeat, nf_stop, ipproto_tcp, ipproto_udp)
  }'
assert_empty stderr
sed -i 's/0000:0000:0000:0000:0000:0000:0000:000/::/g' stdout
assert_file stdout <<'END'
netfilter.ip.local_out ipv4 2 >lo 1 0 33 17 127.0.0.1 4002 127.0.0.1 4001 000000 4
netfilter.ip.post_routing ipv4 2 >lo 1 0 33 17 127.0.0.1 4002 127.0.0.1 4001 000000 4
netfilter.ip.pre_routing ipv4 2 lo> 0 1 33 17 127.0.0.1 4002 127.0.0.1 4001 000000 4
netfilter.ip.local_in ipv4 2 lo> 0 1 33 17 127.0.0.1 4002 127.0.0.1 4001 000000 4
45000021 68656c6c6f hello" 0 1 2 3 4 5 6 17
netfilter.ip.local_out ipv4 2 >lo 1 0 60 6 127.0.0.1 4003 127.0.0.1 4001 000010 4
netfilter.ip.post_routing ipv4 2 >lo 1 0 60 6 127.0.0.1 4003 127.0.0.1 4001 000010 4
netfilter.ip.pre_routing ipv4 2 lo> 0 1 60 6 127.0.0.1 4003 127.0.0.1 4001 000010 4
netfilter.ip.local_in ipv4 2 lo> 0 1 60 6 127.0.0.1 4003 127.0.0.1 4001 000010 4
netfilter.ip.local_out ipv4 2 >lo 1 0 40 6 127.0.0.1 4001 127.0.0.1 4003 010100 4
netfilter.ip.post_routing ipv4 2 >lo 1 0 40 6 127.0.0.1 4001 127.0.0.1 4003 010100 4
netfilter.ip.pre_routing ipv4 2 lo> 0 1 40 6 127.0.0.1 4001 127.0.0.1 4003 010100 4
netfilter.ip.local_in ipv4 2 lo> 0 1 40 6 127.0.0.1 4001 127.0.0.1 4003 010100 4
netfilter.ip.local_out ipv4 2 >lo 1 0 4028 17 127.0.0.1 4002 127.0.0.1 4001 000000 4
netfilter.ip.post_routing ipv4 2 >lo 1 0 4028 17 127.0.0.1 4002 127.0.0.1 4001 000000 4
netfilter.ip.pre_routing ipv4 2 lo> 0 1 1500 17 127.0.0.1 4002 127.0.0.1 4001 000000 4
netfilter.ip.pre_routing ipv4 2 lo> 0 1 1500 17 127.0.0.1 0 127.0.0.1 0 000000 4
netfilter.ip.pre_routing ipv4 2 lo> 0 1 1068 17 127.0.0.1 0 127.0.0.1 0 000000 4
netfilter.ip.local_in ipv4 2 lo> 0 1 4028 17 127.0.0.1 4002 127.0.0.1 4001 000000 4
netfilter.ip.local_out ipv6 10 >lo 1 0 53 17 ::1 4002 ::1 4001 000000 6
netfilter.ip.post_routing ipv6 10 >lo 1 0 53 17 ::1 4002 ::1 4001 000000 6
netfilter.ip.pre_routing ipv6 10 lo> 0 1 53 17 ::1 4002 ::1 4001 000000 6
netfilter.ip.local_in ipv6 10 lo> 0 1 53 17 ::1 4002 ::1 4001 000000 6
END
