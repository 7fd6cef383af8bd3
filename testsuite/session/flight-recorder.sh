# shellcheck shell=bash
# -F without -o keeps the latest records, and dumps them on a signal, at the script's call and at the end.
# on: host

export TMPDIR=$PWD
pid=''
trap '[[ ! $pid ]] || kill "$pid" 2>/dev/null; kill $(jobs -p) 2>/dev/null || true' EXIT
# record OPTION...: sets $pid and $dumps.
record() {
    pid=$(tapster -F "$@" 2>stderr)
    dumps=$(sed -n "s/^tapster: recording the last .* kill -USR2 $pid dumps it into //p" stderr)
    assert_equal 700 "$(stat -c %a "$dumps")"
}
has_gone() { [[ ! -e /proc/$pid/fd/0 ]]; }
records() { grep -v '^tapster: ' "$1"; }
overwritten() { sed -En '1s/^tapster: dump [0-9]+ at .*; ([0-9]+) earlier records were overwritten.*/\1/p' "$1"; }

# For each line on the FIFO, the shell makes twice as many calls as the line says. Each prints a record of two lines.
mkfifo orders
exec 3<>orders
while read -r count <&3; do getsids "$count" && touch "done.$count"; done &
order() { echo "$1" >&3 && wait_for test -e "done.$1"; }
script='global n
    probe syscall.getsid {
      if (!target_set_pid(pid())) next
      printf("%d begins\n", ++n); printf("%d ends %400s\n", n, "")
      if (n == 6004) flight_recorder_dump()
    }
    probe end { println("the end") }'
record -s 1 "${PATIENT[@]}" -x $! -e "$script" -E 'probe timer.ms(10) { if (!started++) system("touch running") } global started'
wait_for test -e running

order 2
kill -USR2 "$pid"
wait_for test -e "$dumps/000001.txt"
assert_equal 0 "$(overwritten "$dumps/000001.txt")"
assert_equal '1 1 2 2 3 3 4 4' "$(records "$dumps/000001.txt" | cut -d ' ' -f 1 | xargs)"
assert_equal 600 "$(stat -c %a "$dumps/000001.txt")"

# These records overflow the ring as text, but are too small to fill the kernel's buffer.
order 3000
wait_for test -e "$dumps/000002.txt"
kill "$pid"
wait_for has_gone
assert_between 1000000 $((1 << 20)) "$(stat -c %s "$dumps/000002.txt")"
first=$((5 + $(overwritten "$dumps/000002.txt")))
seq "$first" 6004 | awk '{ printf "%d begins\n%d ends %400s\n", $1, $1, "" }' >expected
records "$dumps/000002.txt" | cmp - expected
assert_equal 'the end' "$(records "$dumps/000003.txt")"

# A script that asks for dumps without end cannot fill the disk, and loses nothing to the wait between dumps.
record -s 1 --format=json -e 'global n probe timer.ms(1) {
    for (i = 0; i < 50; i++) printf("%d %1000s\n", n, "")
    flight_recorder_dump()
    if (++n == 500) exit() }' -D MAXSTRINGLEN=2000
wait_for has_gone
assert_between 10000000 $((16 << 20)) "$(cat "$dumps"/* | wc -c)"
jq -sc 'map(select(.type == "dump")) | [(map(.overwritten) | add), .[-1].removed_dumps + length == .[-1].number, .[0].number > 1]' "$dumps"/* >summary
assert_file summary <<<'[0,true,true]'

# A report that is larger than the ring is not lost.
record -s 1 -e 'probe oneshot { println("before") } probe end { for (i = 0; i < 3000; i++) printf("%400d\n", i) }'
wait_for has_gone
{ echo before && seq -f %400g 0 2999; } | cmp - <(records "$dumps/000001.txt")

# A dump that cannot be written is made as soon as it can be. The script's request fails before its command runs.
record -e 'probe begin { println("kept") }
    probe procfs("go").write { flight_recorder_dump(); system("touch asked") }'
mkdir "$dumps/.partial"
wait_for test -p "/run/tapster/tapster_$pid/go"
echo >"/run/tapster/tapster_$pid/go"
wait_for test -e asked
rmdir "$dumps/.partial"
wait_for test -e "$dumps/000001.txt"
assert_match "$dumps/000001.txt" 'this dump is late, as it could not be written: File exists'
assert_match "$dumps/000001.txt" '^kept$'
kill "$pid"
wait_for has_gone
pid=''

rm -r tapster-flight-*
run 1 tapster -F -e 'probe nothing {}'
run 1 env TMPDIR=missing tapster -F -e 'probe begin {}'
assert_match stderr 'cannot set up the flight recorder in missing: No such file'
if compgen -G 'tapster-flight-*'; then fail 'a run that never started left a directory'; fi
