# shellcheck shell=bash disable=SC2016
# The ends, sizes and flags of TCP and UDP, over IPv4 and IPv6.
# shellcheck source=testsuite/lib/network.sh
. "$TOP/testsuite/lib/network.sh"

run 0 tapster -c 'sh -c "for v in 4 6; do converse \$v open vectors nothing reset datagrams; done"' -e '
  probe tcp.{sendmsg, recvmsg}, udp.{sendmsg, recvmsg} { printdln(" ", name, size, family, saddr, sport, daddr, dport, !sock) }
  probe tcp.{sendmsg, recvmsg}.return, udp.{sendmsg, recvmsg}.return { printdln(" ", name, "=", size, daddr, dport) }
  probe tcp.disconnect, udp.disconnect { printdln(" ", name, flags & ~2, family, saddr, sport, daddr, dport) }
  probe tcp.setsockopt, tcp.{ipv4, ipv6}.setsockopt { printdln(" ", name, family, level, optname, optstr, optlen) }
  probe tcp.{disconnect, setsockopt}.return, tcp.{ipv4, ipv6}.setsockopt.return, udp.disconnect.return { printdln(" ", name, "=", ret) }
  probe tcp.{ipv4, ipv6}.receive {
    printdln(" ", name, family, protocol, saddr, sport, daddr, dport, kernel_char(iphdr) >> 4,
             sprint(urg, ack, psh, rst, syn, fin))
  }'
assert_empty stderr
# A packet usually arrives within the call that sends it, but the kernel may leave it to ksoftirqd.
sed 's/0000:0000:0000:0000:0000:0000:0000:000/::/g' stdout | sort -u >events
sort <<'END' | assert_file events
tcp.ipv4.receive 2 6 127.0.0.1 4002 127.0.0.1 4001 4 000010
tcp.ipv4.receive 2 6 127.0.0.1 4001 127.0.0.1 4002 4 010010
tcp.ipv4.receive 2 6 127.0.0.1 4002 127.0.0.1 4001 4 010000
tcp.ipv4.setsockopt 2 6 1 TCP_NODELAY 4
tcp.ipv4.setsockopt = 0
tcp.sendmsg 70 2 127.0.0.1 4002 127.0.0.1 4001 0
tcp.ipv4.receive 2 6 127.0.0.1 4002 127.0.0.1 4001 4 011000
tcp.ipv4.receive 2 6 127.0.0.1 4001 127.0.0.1 4002 4 010000
tcp.sendmsg = 70 127.0.0.1 4001
tcp.recvmsg 70 2 127.0.0.1 4001 127.0.0.1 4002 0
tcp.recvmsg = 70 127.0.0.1 4002
tcp.recvmsg 10 2 127.0.0.1 4001 127.0.0.1 4002 0
tcp.recvmsg = -11 127.0.0.1 4002
tcp.disconnect 0 2 127.0.0.1 4002 127.0.0.1 4001
tcp.ipv4.receive 2 6 127.0.0.1 4002 127.0.0.1 4001 4 010100
tcp.disconnect = 0
udp.sendmsg 200 2 127.0.0.1 4002 127.0.0.1 4001 0
udp.sendmsg = 200 127.0.0.1 4001
udp.recvmsg 8192 2 127.0.0.1 4001 0.0.0.0 0 0
udp.recvmsg = 200 127.0.0.1 4002
udp.sendmsg 10 2 127.0.0.1 4002 127.0.0.1 4001 0
udp.sendmsg = 10 127.0.0.1 4001
udp.recvmsg 10 2 127.0.0.1 4001 0.0.0.0 0 0
udp.recvmsg = 10 127.0.0.1 4002
udp.disconnect 0 2 127.0.0.1 4002 127.0.0.1 4001
udp.disconnect = 0
tcp.ipv6.receive 10 6 ::1 4002 ::1 4001 6 000010
tcp.ipv6.receive 10 6 ::1 4001 ::1 4002 6 010010
tcp.ipv6.receive 10 6 ::1 4002 ::1 4001 6 010000
tcp.ipv6.setsockopt 10 6 1 TCP_NODELAY 4
tcp.ipv6.setsockopt = 0
tcp.sendmsg 70 10 ::1 4002 ::1 4001 0
tcp.ipv6.receive 10 6 ::1 4002 ::1 4001 6 011000
tcp.ipv6.receive 10 6 ::1 4001 ::1 4002 6 010000
tcp.sendmsg = 70 ::1 4001
tcp.recvmsg 70 10 ::1 4001 ::1 4002 0
tcp.recvmsg = 70 ::1 4002
tcp.recvmsg 10 10 ::1 4001 ::1 4002 0
tcp.recvmsg = -11 ::1 4002
tcp.disconnect 0 10 ::1 4002 ::1 4001
tcp.ipv6.receive 10 6 ::1 4002 ::1 4001 6 010100
udp.sendmsg 200 10 ::1 4002 ::1 4001 0
udp.sendmsg = 200 ::1 4001
udp.recvmsg 8192 10 ::1 4001 ::0 0 0
udp.recvmsg = 200 ::1 4002
udp.sendmsg 10 10 ::1 4002 ::1 4001 0
udp.sendmsg = 10 ::1 4001
udp.recvmsg 10 10 ::1 4001 ::0 0 0
udp.recvmsg = 10 ::1 4002
udp.disconnect 0 10 ::1 4002 ::1 4001
END
assert_equal 8 "$(grep -c '^udp.sendmsg =' stdout)"
assert_equal 8 "$(grep -c '^tcp.ipv[46].setsockopt' stdout)"
