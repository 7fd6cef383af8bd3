# shellcheck shell=bash disable=SC2016
# The MIB probes count what the kernel's own counters do.
# shellcheck source=testsuite/lib/network.sh
. "$TOP/testsuite/lib/network.sh"

# The counters of this network namespace, as lines "Tcp InSegs 3".
kernel_counters() {
    awk '$2 !~ /^[0-9]/ { split($0, names); next } { for (i = 2; i <= NF; i++) print $1, names[i], $i }' \
        /proc/net/snmp /proc/net/netstat | awk '/^(Ip|Tcp|TcpExt):/ { print $2, $3 }' | sort
}

cat >counts.stp <<'END'
global totals
@define add %( totals[substr(pn(), strpos(pn(), ".") + 1, 99)] <<< op %)
probe ipmib.{FragOKs, InReceives, InUnknownProtos, ReasmReqds, ReasmTimeout} { @add }
probe tcpmib.{ActiveOpens, AttemptFails, CurrEstab, EstabResets, InSegs, OutRsts, OutSegs, PassiveOpens, RetransSegs} { @add }
probe linuxmib.{DelayedACKs, ListenDrops, ListenOverflows} { @add }
probe end {
  foreach (name in totals) println(name, " ", @sum(totals[name]))
  if (InSegs[1] != @sum(totals["InSegs"])) println("InSegs differs in the array")
}
END
ip link set lo mtu 1500
sysctl -q net.ipv4.ipfrag_time=1
modprobe sch_netem
# TCP's limits on memory belong to the first network namespace.
limits=$(nsenter -t 1 -n sysctl -n net.ipv4.tcp_mem)
cat >flood <<END
nsenter -t 1 -n sysctl -q net.ipv4.tcp_mem='1 1 100000'
converse 4 open flood reset
nsenter -t 1 -n sysctl -q net.ipv4.tcp_mem='$limits'
END
cat >workload <<END
converse 4 fragment open stream delay resend reset refused large unknown scan
converse 6 open stream reset refused
converse 4 overflow
sh flood
until grep -q '^FRAG: inuse 0' /proc/net/sockstat; do sleep 0.1; done
END
run 0 tapster counts.stp -c 'sh workload'
assert_empty stderr
sort stdout >counted
kernel_counters | join -o 1.1,1.2 - counted | assert_file counted
assert_equal 17 "$(wc -l <counted)"
assert_equal 'CurrEstab 0' "$(grep ' 0$' counted)"

# This has a run of its own, as it probes the return of a function that every send calls. On a kernel without fexit,
# TCP's timers would interrupt that handler, and the kernel would skip their kprobes.
pressures() { kernel_counters | awk '$1 == "TCPMemoryPressures" { print $2 }'; }
# The kernel ends the earlier pressure only when TCP next takes memory.
converse 4 open stream reset
before=$(pressures)
run 0 tapster -c 'sh flood' -e 'global total probe linuxmib.TCPMemoryPressures { total += op } probe end { println(total) }'
assert_empty stderr
assert_equal $(($(pressures) - before)) "$(<stdout)"
assert_between 1 1000000 "$(<stdout)"

# A router forwards one ping, and turns three away.
# shellcheck source=testsuite/lib/router.sh
. "$TOP/testsuite/lib/router.sh"
ip link set to_far mtu 1000
cat >workload <<'END'
ask() { ip netns exec near ping -c 1 -W 0.1 "$@" >/dev/null; }
ask -W 20 10.9.2.2
ask -M do -s 1200 10.9.2.2
ip route add throw 10.9.2.2/32
ask 10.9.2.2
sysctl -q net.ipv4.ip_forward=0
ip route delete 10.9.2.2/32
ask 10.9.2.2
true
END
run 0 tapster -c 'sh workload' -e '
  probe ipmib.{ForwDatagrams, FragFails, InNoRoutes, InAddrErrors, OutRequests} { printf("%s %x %d\n", pn(), key, op) }'
assert_empty stderr
sort stdout | uniq -c >counts
assert_file counts <<'END'
      2 ipmib.ForwDatagrams 1 1
      1 ipmib.FragFails 1 1
      1 ipmib.InAddrErrors 1 1
      1 ipmib.InNoRoutes 1 1
      7 ipmib.OutRequests 1 1
END
