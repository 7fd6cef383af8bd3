# shellcheck shell=bash
# tcp-connects.stp tells how each attempt ended, and tcp-listens.stp how each bind and listen did.
# shellcheck source=testsuite/lib/network.sh
. "$TOP/testsuite/lib/network.sh"

steps='refused unroutable listen arrive deafen abandon'
run 0 tapster --example tcp-connects -c "sh -c 'peers 4 $steps; peers 6 $steps'"
assert_empty stderr
# The kernel has chosen no local address if there is no route.
awk 'NR > 1 { print $2, $6 == "ENETUNREACH" ? "-" : $3, $4, $6 }' stdout >table
assert_file table <<'END'
peers 127.0.0.1:4002 127.0.0.1:4001 ECONNREFUSED
peers - 192.0.2.1:80 ENETUNREACH
peers 127.0.0.1:4003 127.0.0.1:4001 ok
peers 127.0.0.1:4004 127.0.0.1:4001 abandoned
peers [::1]:4002 [::1]:4001 ECONNREFUSED
peers - [2001:db8::1]:80 ENETUNREACH
peers [::1]:4003 [::1]:4001 ok
peers [::1]:4004 [::1]:4001 abandoned
END
assert_equal 2 "$(awk '$6 == "abandoned" && $5 >= 100000' stdout | wc -l)"

run 0 tapster --example tcp-listens -c "sh -c 'peers 4 listen rebind; peers 6 mptcp listen rebind astray'"
assert_empty stderr
awk 'NR > 1 { print $2, $3, $4, $5, $6, $7 }' stdout >table
assert_file table <<'END'
peers bind TCP 127.0.0.1:4001 - ok
peers listen TCP 127.0.0.1:4001 2 ok
peers bind TCP 127.0.0.1:4001 - EADDRINUSE
peers bind MPTCP [::1]:4001 - ok
peers listen MPTCP [::1]:4001 2 ok
peers bind TCP [::1]:4001 - EADDRINUSE
peers bind UDP [::1]:4002 - ok
END
