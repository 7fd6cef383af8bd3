# shellcheck shell=bash
# packet-drops.stp names the reason and the place of each drop.
# shellcheck source=testsuite/lib/network.sh
. "$TOP/testsuite/lib/network.sh"

run 0 tapster --example packet-drops -G top=1000 -c "sh -c 'peers 4 astray; peers 6 astray astray'"
assert_file stderr <<<'WARNING: dropped packets belong to no process, so those of other processes are counted too'
assert_match stdout '^ +7 NO_SOCKET +UDP/IPv4 +(__udp4_lib|udp)_rcv\+0x'
assert_match stdout '^ +14 NO_SOCKET +UDP/IPv6 +(__udp6_lib|udpv6)_rcv\+0x'
