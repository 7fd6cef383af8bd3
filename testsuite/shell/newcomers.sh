# shellcheck shell=bash disable=SC2016
# on: host
# The mistakes that newcomers make get their remedy, in messages that name nothing but the user's own text.
while read -r line; do
    [[ $line != '#'* ]] || continue
    script=${line% => *}
    [[ $script == *probe* ]] || script="probe begin { $script }"
    tapster -p2 -e "$script" >/dev/null 2>stderr || true
    assert_match stderr "${line##* => }"
    assert_no_match stderr "'__|<built-in>"
done <"$TOP/testsuite/shell/newcomers.txt"

# What is right gets no such warning.
run 0 tapster -p2 -e 'probe syscall.openat {
    if (filename_unquoted == "/etc/passwd" || filename == "\"/etc/hosts\"") println(1)
    if (id = pid()) println(id) }'
assert_empty stderr

run 1 tapster -p 1234 -e 'probe begin { }'
assert_match stderr 'to trace a running process, write -x 1234'
run 1 tapster -l '*unlink*'
assert_match stderr "try 'syscall\.\*unlink\*'"
run 1 tapster --example function-times
assert_match stderr 'note: usage: function-times.stp '

# The advice on sizeof holds.
run 0 tapster -e 'probe oneshot { println(&@cast(0, "list_head")[1]) }'
assert_file stdout <<<16
