# shellcheck shell=bash disable=SC2016
# on: host
# timeout: 200
# The turns of the test runner cover every case outside triage/ and peers/, and a guest that QEMU spoils gets two more tries.

"$TOP/testsuite/run" -l | grep -vE ' (triage|peers)/' >all
for turn in 7 8 9; do
    "$TOP/testsuite/run" -l -s $turn >turn$turn
    assert_between $(($(wc -l <all) / 3)) $(($(wc -l <all) * 3 / 4)) "$(wc -l <turn$turn)"
    assert_equal 1 "$(grep -c ' stress/nesting.sh$' turn$turn)"
done
sort -u turn[789] >union
sort all | assert_file union

# A tree with two tests, and a guest that ends as the next line of a file says.
mkdir -p testsuite/lib testsuite/probes
cp "$TOP/testsuite/run" testsuite
cp "$TOP"/testsuite/lib/{arm64,kernels,settings}.sh testsuite/lib
touch testsuite/probes/{first,second}.sh
echo 'all workloads: ; @:' >Makefile
cat >testsuite/guest <<'END'
#!/bin/bash
read -r status <../statuses
sed -i 1d ../statuses
((status == 0)) || exit "$status"
for argument; do [[ $argument != *.sh: ]] || echo "PASS ${argument%.sh:}"; done
END
chmod +x testsuite/guest

printf '%s\n' 126 126 0 0 >statuses
run 0 testsuite/run -k 6.1
assert_match stdout '^RETRY probes/first.sh \(6.1\): QEMU hung'
assert_equal '2 passed, 0 failed' "$(tail -n 1 stdout)"

printf '%s\n' 126 126 126 0 >statuses
run 1 testsuite/run -k 6.1
assert_match stdout '^FAIL probes/first.sh'
assert_equal '1 passed, 1 failed' "$(tail -n 1 stdout)"

printf '%s\n' 125 0 >statuses
run 1 testsuite/run -k 6.1
assert_no_match stdout RETRY

run 126 "$TOP/testsuite/guest" -q 3 -- sleep 1000
assert_match stderr 'hung: nothing was printed for 3 seconds'
