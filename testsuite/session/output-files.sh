# shellcheck shell=bash
# on: host
# The files of -o lose nothing to a run that never starts, and never mix two runs.

echo 'probe oneshot { println("new") }' >script.stp
for format in text json; do
    echo earlier >out
    run 1 tapster --format=$format -o out script.stp -c no-such-program
    run 1 setpriv --bounding-set=-all --inh-caps=-all tapster --format=$format -o out -c true \
        -e 'probe syscall.getsid { if (pid() == target()) println(1) }'
    run 1 tapster --format=$format -o out -e 'probe nothing { }'
    assert_file out <<<earlier
done
run 1 tapster -o absent script.stp -c no-such-program
[[ ! -e absent ]] || fail 'a run that never started left a file'
run 1 tapster --format=json -o absent -e 'probe nothing { }'
assert_match absent '"type": ?"error"'
run 0 tapster -o out script.stp
assert_file out <<<new
run 0 tapster -o out -e 'probe oneshot { }'
assert_empty out

ln -s script.stp link
for name in script.stp link; do
    run 1 tapster -o $name script.stp
    assert_match stderr "cannot write to $name: it is the script"
done
assert_match script.stp oneshot

# series STATUS MEGABYTES OPTION: writes that much.
series() {
    run "$1" tapster -DMAXACTION=1000000 -o log "${@:3}" -e "probe oneshot { for (i = 0; i < $2 * 1000; i++) printf(\"%999d\n\", $2) }"
}
series 0 5 -S 1
series 1 2 -S 1 -c no-such-program
assert_equal 5000 "$(cat log.* | wc -l)"
series 0 2 -S 1
assert_equal '2000 2' "$(cat log.* | uniq -c | xargs)"
series 0 6 -S 1,2
assert_equal 'log.4 log.5' "$(echo log.*)"
series 0 1 -S 1,2
assert_equal log.0 "$(echo log.*)"
echo precious >log.2025
series 1 1 -S 1,2
assert_match stderr 'other files there have that name with another number'
assert_file log.2025 <<<precious
