# shellcheck shell=bash
# on: host
# The bundled tools are one family: each explains itself, checks its parameters, and can be found by symptom.

for file in "$TOP"/examples/*/*.stp; do
    name=$(basename "$file" .stp)
    run 0 tapster --example "$name" --help
    for field in Purpose Usage Symptoms Columns Cost; do
        assert_match stdout "^$field: +[^ ]"
    done
    assert_match stdout '^Sample output:'
    # The tapsets of the triage have its rows and metrics.
    [[ $name == triage ]] || assert_match "$file" '@metric\('
    [[ $name == triage ]] || assert_match "$file" '%\([a-z_]+\)|profile_print'
    # shellcheck disable=SC2016 # the manual quotes a name in backticks
    assert_match "$TOP/doc/manual/tools.md" '`(--)?'"$name"'[ `]'

    # A parameter has one name and one unit everywhere.
    grep -oE -- '-G (interval|count|threshold|top)=[A-Z]+' stdout >parameters || :
    assert_no_match parameters '^-G (interval=[^S]|count=[^R]|threshold=[^M])'
    grep -E '^global ' "$file" >globals
    while read -r parameter; do
        assert_match globals " $parameter = "
    done < <(sed -n '/^Usage:/,/^Symptoms:/p' stdout | grep -oP -- '-G \K\w+')
done

refused() {
    run 1 tapster --example "${@:2}" -c true
    assert_match stderr "$1"
    assert_match stderr "^note: usage: tapster --example $2 "
}
refused 'did you mean interval' iotop -G intervall=1
refused "top must be a whole number of 0 or more \(rows\), not '-1'" iotop -G top=-1
refused "interval must be a whole number .* not '0.5'" iotop -G interval=0.5
refused "'reads' is not a parameter" iotop -G reads=1
refused 'failed must be one of 0\|1' opensnoop -G failed=yes
refused 'format must be one of folded\|text\|flame' oncpu -G format=svg
# A setting of the library is no mistake.
run 0 tapster --example strace -G syscall_string_trunc=3 -c true

finds() {
    run 0 tapster --example "${@:2}"
    assert_match stdout "^  $1 "
    assert_between 3 20 "$(wc -l <stdout)"
}
finds block-latency 'slow disk'
finds block-latency why is my Disk so slow
finds memory-leaks leaking memory
finds tcp-retransmits packet loss
finds waiting deadlock
run 1 tapster --example 'quite unheard-of'
# With a target, the word is meant as a name.
run 1 tapster --example disk -c true
assert_match stderr "there is no example 'disk'"
