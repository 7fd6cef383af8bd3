# shellcheck shell=bash disable=SC2016
# The ends of a connection, from its socket and from its packets. Nothing listens on the port.

run 0 tapster -c 'bash -c "true >/dev/tcp/127.0.0.2/4321; true >/dev/tcp/::1/4321; true" 2>/dev/null' -e '
  probe kernel.function("tcp_connect") {
    family = __ip_sock_family($sk)
    printdln(" ", sock_fam_num2str(family), format_ipaddr(__ip_sock_saddr($sk), family), inet_get_ip_source($sk),
             __tcp_sock_dport($sk), inet_get_local_port($sk) == __tcp_sock_sport($sk),
             tcp_sockstate_str(tcp_ts_get_info_state($sk)), tcp_get_info_rto($sk), tcp_get_info_snd_cwnd($sk))
  }
  probe kernel.function("tcp_v4_rcv") {
    if (ipmib_tcp_local_port($skb, 0) == 4321)
      printf("%x %x %d\n", ipmib_local_addr($skb, 0), ipmib_remote_addr($skb, 0), ipmib_get_proto($skb))
  }'
assert_file stdout <<'END'
INET 127.0.0.1 127.0.0.2 4321 1 TCP_SYN_SENT 1000000 10
7f000002 7f000001 6
INET6 0000:0000:0000:0000:0000:0000:0000:0001 0000:0000:0000:0000:0000:0000:0000:0001 4321 1 TCP_SYN_SENT 1000000 10
END
