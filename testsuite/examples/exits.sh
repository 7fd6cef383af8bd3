# shellcheck shell=bash
# exits.stp prints each process once, however many threads it has, with the cause of its end.

run 0 tapster --example exits -o report -c 'lives end'
assert_empty stderr
parent=$(<stdout)
aborts=$(awk '$3 == "aborts" { print $1 }' report)
sed -E -n "s/^ *[0-9]+ +$parent ([^ ]+) +[0-9]+ /\1: /p" report >causes
assert_file causes <<END
succeeds: status 0
fails: status 3
crashes: SIGSEGV from kernel
aborts: SIGABRT from aborts ($aborts), core dumped
times-out: SIGALRM from kernel
terminated: SIGTERM from lives ($parent)
$(printf 'threaded: status 7\n%.0s' {1..20})
END
assert_between 200 180000 "$(awk '$3 == "fails" { print $4 }' report)"
assert_match report "^ *$parent +[0-9]+ lives +[0-9]+ status 0$"

# The parent lives for longer than the threshold, but succeeds. Two probes on the alias see the same.
run 0 tapster --example exits -G failed=1 -G threshold=200 --format=json -o report -c 'lives end' \
    -E 'probe process_exit { if (in_target() && sig == 15) warn(sender) }'
assert_file stderr <<<'WARNING: lives'
assert_match report '"program":"fails","lifetime_ms":[0-9]+,"status":3,"signal":"","dumped_core":0,'
assert_no_match report '"program":"(lives|succeeds)"|"lifetime_ms":1?[0-9]?[0-9],'
