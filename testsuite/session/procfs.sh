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
    files=/var/tmp/systemtap-$(id -un)/$(<"name$executor")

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
