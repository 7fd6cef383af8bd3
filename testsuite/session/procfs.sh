# shellcheck shell=bash
# procfs probes, through their FIFOs.
# on: host
# shellcheck disable=SC2016

for executor in --executor={auto,bpf}; do
    tapster "$executor" -e '
        global total, reads
        probe begin { println(module_name()) }
        probe procfs("sums/add").write { total += strtol($value, 10) }
        probe procfs("sums/total").umask(0040).read {
          $value .= sprint(++reads)
          $value .= sprintln(" ", total)
          if (reads == 2) next
          $value .= "more\n"
        }
        probe procfs.read.maxsize(4) { $value = "goodbye"; exit() }' >"name$executor" 2>stderr &
    wait_for test -s "name$executor"
    files=/run/tapster/$(<"name$executor")

    assert_equal '604 600' "$(stat -c %a "$files"/sums/{total,add} | xargs)"
    assert_equal $'1 0\nmore' "$(<"$files/sums/total")"
    echo 3 >"$files/sums/add"
    printf '40\n500' >"$files/sums/add"
    assert_equal '2 543' "$(<"$files/sums/total")"
    assert_equal goo "$(<"$files/command")"
    wait $!
    assert_match stderr '1 string cut short'
    [[ ! -e $files ]] || fail "$files is left behind"
done

run 1 tapster -e 'probe procfs("../up").read { $value = "" }'
assert_match stderr '^<input>:1:7: error: .*path is relative'
run 1 tapster -e 'probe procfs.read { $value = "" } probe procfs.write { print($value) }'
assert_match stderr '^<input>:1:41: error: .*can have no other probe'

# The next run removes what a killed one left, and spares the files of one that lives.
serving='probe begin { println(module_name()) } probe procfs("a/b").read { $value = "alive"; exit() }'
tapster -e "$serving" >living &
living=$!
tapster -e "$serving" >killed &
wait_for test -s living -a -s killed
test -p "/run/tapster/$(<killed)/a/b"
kill -9 $!
wait $! || true
run 0 tapster -e 'probe oneshot { print(1) }'
[[ ! -e /run/tapster/$(<killed) ]] || fail 'the files of a killed run are left behind'
assert_equal alive "$(<"/run/tapster/$(<living)/a/b")"
wait $living

# Other users have a directory of their own.
own=$(mktemp -d)
trap 'rm -r "$own"' EXIT
cp "$(command -v tapster)" "$own/program"
chown nobody "$own"
as_nobody=(setpriv --reuid=nobody "$own/program" -e 'probe procfs.read { $value = "mine" }')
XDG_RUNTIME_DIR=$own run 0 "${as_nobody[@]}" -c "sh -c 'cat $own/tapster/*/command'"
assert_equal mine "$(<stdout)"
XDG_RUNTIME_DIR=$own/absent run 1 "${as_nobody[@]}"
assert_match stderr 'set \$XDG_RUNTIME_DIR'
