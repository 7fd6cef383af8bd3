# shellcheck shell=bash
# The command of -c: its words, its pid, its failure, and what becomes of it when the run ends first.
# on: host
# shellcheck disable=SC2016

script='probe begin { println("begin ", target()) } probe end { println("end") }'
run 0 tapster -e "$script" -c 'sh -c "echo command \$\$"'
pid=$(sed -n 's/^begin //p' stdout)
printf '%s\n' "begin $pid" "command $pid" end | assert_file stdout

quiet='probe never { println() }'
WORD=expanded run 0 tapster -e "$quiet" -c "printf '[%s]' 'a  b' \$WORD"
assert_equal '[a  b][expanded]' "$(<stdout)"
run 0 tapster -e "$quiet" -c 'echo piped | tr a-z A-Z; echo $(echo twice)'
printf '%s\n' PIPED twice | assert_file stdout
run 0 tapster -e "$quiet" -c 'WORD=set printenv WORD'
assert_file stdout <<<set

# It inherits nothing of tapster's.
for probe in 'ls /proc/self/fd' 'grep ^Sig[BI] /proc/self/status'; do
    run 0 tapster --executor=bpf -o out -e 'probe begin { println(1) }' -c "$probe"
    $probe | assert_file stdout
done

run 1 tapster -e "$script" -c 'sh -c "exit 3"'
assert_match stdout '^end$'
assert_file stderr <<<'tapster: warning: the command exited with status 3'
run 1 tapster -e "$script" -c 'sh -c "kill -9 \$\$"'
assert_match stderr 'ended by signal 9'
run 1 tapster -e "$script" -c 'no-such-program now'
assert_empty stdout
assert_file stderr <<<'tapster: error: cannot run no-such-program: No such file or directory'

run 0 tapster -e 'probe oneshot { println(target()) }' -c 'touch started'
[[ ! -e /proc/$(<stdout) && ! -e started ]] || fail 'the command was started after exit()'

run 0 tapster -e 'probe timer.ms(1) { println(target()); exit() }' -c 'sleep 30'
kill "$(<stdout)" || fail 'the command did not outlive the run'

# A command that is still held ends with tapster, however that dies.
has_ended() { [[ ! -e /proc/$1 ]] || grep -qs '^State:.Z' "/proc/$1/status"; }
tapster -DMAXACTION_INTERRUPTIBLE=999999999999999 -c 'touch started' \
    -e 'global n probe begin { while (n >= 0) n++ }' &
wait_for pgrep -P $! >child
kill -9 $!
wait_for has_ended "$(<child)"
[[ ! -e started ]] || fail 'the command was started without its probes'
