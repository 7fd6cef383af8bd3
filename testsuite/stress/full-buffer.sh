# shellcheck shell=bash
# cpus: 4
# timeout: 200
# When output cannot leave, every record is printed or counted, and exit(), error() and delete still work.
lost() { awk '/output records? lost/ { n = $3 } END { print n + 0 }' stderr; }
# A constant would become part of the format, and take no room in the buffer.
talk='global sent, last = 16000, padding; probe begin { padding = @1 }
    probe syscall.getpgid { if (execname() != "storm" || sent == last) next; printf("%-200d%s\n", ++sent, padding)'
padding=$(printf '%0200d' 0)

# stall SCRIPT [OPTION...]: nobody reads until the command has ended.
stall() {
    rm -f ended
    { tapster "${PATIENT[@]}" -s 1 "${@:2}" -e "$1" "$padding" -c 'sh -c "storm 4 4000; : >ended"' 2>stderr ||
        echo $? >status; } | { wait_for test -e ended && cat >stdout; }
}

stall "$talk }"
assert_between 1 16000 "$(lost)"
assert_equal 16000 $(($(wc -l <stdout) + $(lost)))
[[ ! -e status ]] || fail 'losses are no failure'

# Handlers that are under way when the run ends still finish, so the script itself stops at the last hit.
stall "global kept; $talk; kept[sent]++; delete kept[sent - 1]; if (sent == 15000) exit() }
    probe end { foreach (k in kept) printf(\"kept %d\n\", k) }" -G last=15000
assert_equal 'kept 15000' "$(grep kept stdout)"
assert_equal 15000 $(($(grep -vc kept stdout) + $(lost)))

stall "$talk; if (sent == 15000) error(\"enough\") } probe error { printf(\"stopped at %d\n\", sent) }" -G last=15000
assert_file status <<<1
assert_match stderr 'error: enough'
assert_match stdout '^stopped at 15000$'

mkdir small
mount -t tmpfs -o size=64k small small
trap 'umount small' EXIT
run 1 tapster "${PATIENT[@]}" -o small/out -e "$talk }" "$padding" -c 'storm 4 4000'
assert_match stderr 'cannot write to small/out: No space left on device'
