# shellcheck shell=bash
# The probes on connections, drops and lookups fire for each event, and a socket's owner is forgotten with the socket.
# shellcheck source=testsuite/lib/network.sh
. "$TOP/testsuite/lib/network.sh"

cat >script.stp <<'END'
global seen
function note(what, amount) { if (in_target()) seen[what] += amount }
probe connection.bind { note("bind " . protocol, 1) }
probe connection.listen { note("listen " . local, backlog) }
probe connection.connect { note("connect " . remote, 1) }
probe connection.accept { note("accept " . sock_remote_endpoint(sock), 1) }
probe connection.send { note("send", bytes) }
probe connection.receive { note("receive", bytes) }
probe connection.enqueue { if (sock_in_target(sock)) seen["enqueue"] += length }
probe connection.overflow { if (sock_in_target(listener)) seen["overflow"] = length }
probe connection.state { if (sock_in_target(sock) && error) seen[errno_str(error) . " " . sock_owner_name(sock)] = 1 }
probe connection.retransmit { if (sock_in_target(owner)) seen["retransmit"] = 1 }
probe connection.rtt { if (sock_in_target(sock)) seen["rtt"] = 1 }
probe connection.destroy { seen["owners left"] += sock_owner_pid(sock) }
probe packet.drop { if (drop_reason_str(reason) == "NO_SOCKET" && packet_protocol(skb) == "UDP/IPv4") seen["drop"]++ }
probe end { foreach (what+ in seen) println(what, ": ", seen[what]) }
END
run 0 tapster script.stp -c 'peers 4 listen arrive accept talk lose reset arrive arrive arrive abandon astray'
assert_empty stderr
sed -i /^resent/d stdout
assert_file stdout <<'END'
ECONNRESET peers: 1
accept 127.0.0.1:4002: 1
bind TCP: 6
bind UDP: 1
connect 127.0.0.1:4001: 5
drop: 7
enqueue: 7
listen 127.0.0.1:4001: 2
overflow: 3
owners left: 0
receive: 1351
retransmit: 1
rtt: 1
send: 1351
END

run 0 tapster -e 'probe resolver.lookup { if (name == "getnameinfo") println(query, " ", result) }' -c 'peers 6 lookup'
assert_file stdout <<<'::1 EAI_NONAME'
