# shellcheck shell=bash
# on: host
# A script that is wrong or unsupported is refused with its place, and so is one past a limit of size or nesting.
# shellcheck disable=SC2016

wrong=0
while IFS= read -r row; do
    [[ $row != '#'* ]] || continue
    printf %b "${row% => *}" >script.bt
    read -r place pattern <<<"${row##* => }"
    status=0
    tapster -p4 script.bt >stdout 2>stderr || status=$?
    if ((status != 1)) || [[ -s stdout ]] || ! grep -m 1 error: stderr | grep -qE "^script.bt:$place: error: .*($pattern)"; then
        echo "$row: status $status, $(head -n 1 stderr)"
        wrong=$((wrong + 1))
    fi
done <"$TOP/testsuite/bpftrace/refusals.txt"
assert_equal 0 $wrong

# repeat COUNT TEXT
repeat() { awk -v count="$1" -v text="$2" 'BEGIN { while (count--) printf "%s", text }'; }

refuse_quickly() {
    run 1 timeout 60 tapster -p4 script.bt
    assert_match stderr '^script.bt:[0-9]+:[0-9]+: error: '
}
echo "begin { print($(repeat 50000 '(')1$(repeat 50000 ')')); }" >script.bt
refuse_quickly
echo "begin { $(repeat 50000 'if (pid) {') $(repeat 50000 '}') }" >script.bt
refuse_quickly
echo "begin { print(pid$(repeat 100000 '+pid')); }" >script.bt
refuse_quickly
echo "begin { $(repeat 8 'unroll(100) {') @ = count(); $(repeat 8 '}') }" >script.bt
refuse_quickly
{
    echo 'macro m0() { pid }'
    for i in {1..40}; do echo "macro m$i() { m$((i - 1))() + m$((i - 1))() }"; done
    echo 'begin { print(m40()); }'
} >script.bt
refuse_quickly
{
    echo '#define D0 pid'
    for i in {1..40}; do echo "#define D$i (D$((i - 1)) + D$((i - 1)))"; done
    echo 'begin { print(D40); }'
} >script.bt
refuse_quickly
