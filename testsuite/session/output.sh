# shellcheck shell=bash
# Where output goes when it cannot be written, warn(), system() and the report of losses.
# on: host

chatty='probe timer.ms(1) { println("line") }'
tapster -e "$chatty" 2>stderr | head -n 1 >stdout
assert_file stdout <<<line
assert_no_match stderr 'error|pipe'
tapster -e 'probe begin { println("only") }' | head -n 1 >stdout
assert_file stdout <<<only
run 1 tapster -o /dev/full -e "$chatty"
assert_match stderr '^tapster: error: cannot write to /dev/full: No space left on device$'

script='probe oneshot { println("a"); warn("w"); println("b"); warn("w\n"); warn("x") }'
tapster -e "$script" &>both
printf '%s\n' a 'WARNING: w' b 'WARNING: x' | assert_file both
run 0 tapster -w -e "$script"
assert_empty stderr

# The first command cannot end before the second has started.
mkfifo meeting
run 0 tapster -e 'probe oneshot { println("text"); system("cat meeting"); system("echo met >meeting") }'
printf '%s\n' text met | assert_file stdout

for executor in --executor={auto,bpf}; do
    run 0 tapster "$executor" -DMAXACTION=1000000 -e 'probe oneshot { for (i = 1; i <= 50000; i++) println(i) }'
    seq 50000 | assert_file stdout
    assert_empty stderr
done

run 0 tapster -w -DMAXSTRINGLEN=16 -e 'global s = "0123456789" probe oneshot { s .= s; println(s) }'
assert_file stdout <<<012345678901234
assert_file stderr <<<'tapster: warning: 1 string cut short; raise -D MAXSTRINGLEN'

# An error is shown even when its record finds no room.
run 1 tapster --executor=bpf -s 1 -DMAXACTION=10000000 \
    -e 'probe begin { for (i = 1; i <= 200000; i++) println(i); for (i = 0; i < 9999; i++) warn("w"); error("late") }'
assert_match stderr 'error: late$'
assert_match stderr 'output records lost because the buffer was full'
assert_match stderr '1 hit printed only in part'
