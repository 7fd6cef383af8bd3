# shellcheck shell=bash
# -l, -L, the --dump options and --example.
# on: host
# shellcheck disable=SC2016

aliases='probe demo.one = begin { n = 1; s = "x"; gone = $absent; if (@defined($absent)) never_set = 1 }
    probe demo.two = demo.one, end { t = "y" }
    function twice:long(n:long) { return 2 * n } private function hidden() {}'
run 0 tapster -E "$aliases" -l 'demo.*'
printf '%s\n' demo.one demo.two | assert_file stdout
run 0 tapster -E "$aliases" -L 'demo.one'
assert_file stdout <<<'demo.one n:long s:string'
assert_empty stderr

run 0 tapster -L 'kernel.trace("sched_process_f*rk")'
assert_file stdout <<<'kernel.trace("sched:sched_process_fork") $parent:struct task_struct* $child:struct task_struct*'
run 0 tapster -L input.line
assert_file stdout <<<'input.line line:string'
run 0 tapster -l '*'
assert_match stdout '^begin$'
assert_no_match stdout '^__'
run 1 tapster -l 'begni'
assert_empty stdout
assert_match stderr 'did you mean begin'
run 1 tapster -l 'begin {} probe end'
run 1 tapster -l begin script.stp

run 0 tapster -E "$aliases" --dump-functions
assert_match stdout '^twice:long \(n:long\)$'
assert_match stdout '^strpos:long \(s1:string, s2:string\)$'
assert_match stdout '^exit:unknown \(\)$'
assert_no_match stdout '^(__|hidden)'
LC_ALL=C sort -c stdout
run 0 tapster -E "$aliases" --dump-probe-aliases
assert_match stdout '^demo.two = demo.one, end$'
assert_match stdout '^oneshot \+?= begin$'
run 0 tapster --dump-probe-types
assert_match stdout '^kernel.function\(string\).return.maxactive\(number\)$'
assert_match stdout '^timer.ms\(number\)$'

run 0 tapster --example
for example in "$TOP"/examples/*/*.stp; do
    assert_match stdout "^  $(basename "$example" .stp) +[^ ]"
done
assert_equal '' "$(awk '/^  / { print $1 }' stdout | sort | uniq -d)"
for name in iotop iotop.stp io/iotop; do
    run 0 tapster --example $name -p1
    tapster -p1 "$TOP/examples/io/iotop.stp" | assert_file stdout
done
run 0 tapster --example iotop --help
assert_match stdout '^Usage: +iotop'
run 1 tapster --example iotpo
assert_match stderr 'did you mean iotop'
