# shellcheck shell=bash
# --remote against real SSH servers: prefixes, totals, failing hosts and lost connections.
# on: host
# shellcheck disable=SC2016

# shellcheck source=testsuite/lib/sshd.sh
. "$TOP/testsuite/lib/sshd.sh"
trap 'stop_servers; kill $(jobs -p) 2>/dev/null || true' EXIT
start_servers one three
both=(--remote one --remote three --remote-command 'tapster -G name=$NAME')

script='global name, calls, sizes, shown, who
    probe begin {
      n = strlen(name)
      print("part, "); println(@1)
      calls["both"] += n; calls[name]++; who = name
      sizes <<< n; shown["k"] <<< n * 10
      exit()
    }
    probe end { print(@hist_linear(shown["k"], 30, 50, 20)) }'
run 0 tapster "${both[@]}" -e "$script" -- "-it's \$(touch $PWD/injected) \"text\""
assert_empty stderr
assert_match stdout "^one: part, -it's \\$\(touch .*\) \"text\"$"
[[ ! -e injected ]] || fail 'an argument was run as a command'
assert_match stdout '^three: who="three"$'
assert_match stdout '^three: +50 \|@ +1$'
assert_no_match stdout '^(one|three): (calls|sizes)'
sed -n 's/^all: //p' stdout | grep -v ' 0$\|^value\|^$\|^calls\["[ot]' | tr -s ' ' >totals
assert_file totals <<'END'
shown["k"]
 30 |@ 1
 50 |@ 1
calls["both"]=8
sizes @count=2 @min=3 @max=5 @sum=8 @avg=4
 2 |@ 1
 4 |@ 1
END
assert_match stdout '^all: calls\["one"\]=1$'

run 1 tapster "${both[@]}" --remote down --format=json -e "$script" word
assert_match stderr '^tapster: error: down: tapster did not start there; ssh ended with status 255$'
assert_match stderr 'the totals cover only 2 of 3 hosts'
assert_equal '[["one",3],["three",5],[2,8]]' \
    "$(jq -sc 'map(select(.keys == ["both"]) | [.host // .hosts, .value]) | sort_by(.[1])' stdout)"

echo 'global name probe begin { if (name == "one") error("no"); println("fine"); exit() }' >half.stp
run 1 tapster "${both[@]}" --remote-prefix half.stp
assert_file stdout <<<'1: fine'
assert_match stderr '^0: half.stp:1:46: error: no$'
assert_match stderr '^tapster: error: one: the script failed there$'
run 1 tapster --remote libvirt://machine half.stp
assert_match stderr 'only by ssh'

# One connection is cut, and Ctrl-C, which reaches the whole group, ends the other.
# The id comes from a timer, since a connection that is cut during the begin probes has another message.
endless='global name, n, told probe begin { n = 1 } probe timer.ms(50) { if (!told++) println(stp_pid()) } probe end { println("end") }'
has_ended() { [[ ! -e /proc/$1 ]] || grep -qs '^State:.Z' "/proc/$1/status"; }
setsid env --default-signal tapster "${both[@]}" -e "$endless" >stdout 2>stderr &
wait_for grep -qs ^one: stdout
wait_for grep -qs ^three: stdout
kill -9 "$(pgrep -P $! -f ' -- one ')"
wait_for has_ended "$(sed -n 's/^one: //p' stdout)"
wait_for grep -q 'one: the connection was lost' stderr
kill -INT -- -$!
wait $! && fail 'a lost host is a failure'
assert_equal $'three: end\nall: n=1' "$(tail -n 2 stdout)"

# A command that outlives the run does not hold it up, and a closed pipe ends it.
run 0 tapster --remote one -c 'sleep 100' -e 'probe timer.ms(10) { println(target()); exit() }'
kill "$(sed 's/^one: //' stdout)"
tapster --remote direct: -e 'probe timer.ms(1) { println(1) }' | head -n 1 >stdout
assert_file stdout <<<'direct:: 1'
run 0 tapster --remote direct: -t -e 'probe oneshot { println(1) }'
assert_match stdout '^direct:: oneshot, hits: 1, handled: 1, skipped: 0, '

# A connection that falls silent without closing.
mkfifo lifeline
exec 3<>lifeline
printf 'name\0%s\0' "$endless" >&3
run 1 tapster --lifeline 2 <lifeline
assert_match stdout '^end$'
assert_match stderr 'the connection fell silent'
