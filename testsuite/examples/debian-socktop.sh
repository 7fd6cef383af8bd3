# shellcheck shell=bash
# SystemTap's own socktop, a shell script from Debian's systemtap-doc, works with tapster linked as stap.
# shellcheck source=testsuite/lib/network.sh
. "$TOP/testsuite/lib/network.sh"

ln -s "$(command -v tapster)" stap
PATH=$PWD:$PATH bash /usr/share/systemtap/examples/network/socktop -d -i 1 -n converse -P TCP >stdout 2>stderr &
wrapper=$!
has_reported() { (($(grep -c DEVICES stdout) >= $1)); }
wait_for has_reported 1
converse 4 open stream stream reset datagrams
wait_for has_reported $(($(grep -c DEVICES stdout) + 2))
kill -TERM "$(pgrep -P $wrapper)"
wait $wrapper
set_aside_late_ticks
assert_empty stderr
assert_equal '6 6' "$(awk '$NF == "converse" { sent += $3; received += $4 } END { print sent, received }' stdout)"
assert_match stdout ' TCP +INET +converse'
assert_no_match stdout UDP
assert_match stdout '^lo +[1-9]'
