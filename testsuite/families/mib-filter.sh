# shellcheck shell=bash
# on: host
# A script's own filter picks the keys under which the MIB probes count.
# shellcheck source=testsuite/lib/network.sh
. "$TOP/testsuite/lib/network.sh"

run 0 tapster -c 'converse 4 open reset' -e '
  function tcpmib_filter_key(sk, op) { return pid() == target() && op > 0 ? tcpmib_local_port(sk) : 0 }
  probe tcpmib.CurrEstab { }
  probe end { foreach (port+ in CurrEstab) printdln(" ", port, CurrEstab[port]) }'
assert_empty stderr
assert_file stdout <<'END'
4001 1
4002 1
END
