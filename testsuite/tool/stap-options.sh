# shellcheck shell=bash
# Each option in stap's manual works, is accepted, or is refused with a reason.
# on: host
# shellcheck disable=SC2016

hello=(-e 'probe oneshot { println("hello") }')
run 0 tapster "${hello[@]}" -k -m name -B A=b -R /none --modinfo a=b --tmpdir /none --sign-module --save-uprobes \
    --disable-cache --poison-cache --use-server --use-server-on-error=no --check-version --bpf -P \
    --prologue-searching=auto --download-debuginfo=no -a "$(uname -m)" -r "$(uname -r)" --sysroot=/ \
    --privilege=stapdev --runtime=kernel --rlimit-cpu=60 --colour
assert_file stdout <<<hello
assert_empty stderr
run 0 tapster --clean-cache
for option in -b -aarm -r2.6.32 --sysenv=A=b --unprivileged --privilege=stapusr --dyninst \
    --runtime=dyninst --list-servers --trust-servers; do
    run 1 tapster "${hello[@]}" $option
    assert_empty stdout
    assert_match stderr 'is not supported: [a-z]+ [A-Za-z]+ '
done
grep -oE "\.letter = '.'|\.name = \"[a-z-]+" "$TOP/runtime/cli/stap_options.c" |
    sed -E "s/.letter = '(.)'/-\1/; s/.name = \"/--/" | while read -r option; do
    assert_match "$TOP/doc/reference/differences.md" "\`${option}[[ =\`]"
done

run 0 tapster -E 'global n = 2 function f() { return n }' -e 'probe begin { println(f()) }' -E 'probe oneshot { println(3) }'
printf '%s\n' 2 3 | assert_file stdout
run 1 tapster "${hello[@]}" -E 'probe end { f() }'
assert_match stderr '^<input 2>:1:13: error'

run 0 tapster -W "${hello[@]}"
run 1 tapster -W -e 'probe oneshot { println(unset + 1) }'
assert_empty stdout
assert_match stderr 'which -W makes errors'

run 0 tapster --compatible=3.0 -e 'probe oneshot { println(%( systemtap_v < "4.0" %? "old" %: "new" %)) }'
assert_file stdout <<<old
run 0 tapster --no-global-var-display -e 'global n probe oneshot { n++ }'
assert_empty stdout
run 0 tapster --vp 00001 "${hello[@]}"
assert_match stderr 'compiled the script'
run 0 tapster --rlimit-fsize=4096 -e 'probe never { println() }' -c 'sh -c "ulimit -f"'
assert_file stdout <<<8
long=(-e 'probe oneshot { for (i = 0; i < 100000; i++) n += i; println(n) }')
run 1 tapster "${long[@]}" --suppress-time-limits
run 0 tapster "${long[@]}" --suppress-time-limits -g
assert_file stdout <<<4999950000
run 0 tapster -V
assert_match stdout 'version 4\.8/'

# -S keeps lines whole and loses none.
lines=(-DMAXACTION=1000000 -e 'probe oneshot { for (i = 1; i <= 40000; i++) printf("%099d\n", i) }')
run 0 tapster -S 1 -o all "${lines[@]}"
seq -f %099g 40000 | cmp - <(cat all.{0,1,2,3})
assert_equal '1048500 1048500 1048500 854500' "$(stat -c %s all.* | xargs)"
run 0 tapster -S 1,2 -o last "${lines[@]}"
assert_equal 'last.2 last.3' "$(echo last.*)"
run 1 tapster -S 1 "${hello[@]}"

# -F returns once the probes are armed, and only then.
pid=$(tapster -F -o log -T 30 -e 'probe begin { println(pid()) } probe end { warn("w"); println("end") }' 2>&1)
wait_for test -s log
kill "$pid"
wait_for grep -q end log
printf '%s\n' "$pid" 'WARNING: w' end | assert_file log
run 1 tapster -F -o log -e 'probe nothing {}'
assert_empty stdout
assert_match stderr 'there is no probe point nothing'
