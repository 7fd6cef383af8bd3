# shellcheck shell=bash
# on: host
# timeout: 300
# A script past a limit gets a located refusal, within 1 GB and a time that only a runaway would need.

# repeat COUNT TEXT: the text that often, with # as its number and #+ as the next.
repeat() {
    awk -v count="$1" -v text="$2" 'BEGIN {
        pieces = split(text, piece, "#")
        for (i = 0; i < count; i++)
            for (k = 1; k <= pieces; k++)
                printf "%s%s", k == 1 ? "" : i + (piece[k] ~ /^\+/), substr(piece[k], 1 + (k > 1 && piece[k] ~ /^\+/))
    }'
}
compile() { (ulimit -v 1048576 -t 40 && exec tapster -w -p4 script.stp); }

# refused MESSAGE, with the script on standard input
refused() {
    cat >script.stp
    run 1 compile
    assert_match stderr "error: .*$1"
}

refused 'limit of 4 MiB' < <(repeat 500000 '/* comment */')
refused 'limit of 300000' < <(echo 'global x; probe begin {' && repeat 100000 'x += 1;' && echo '}')
refused 'limit of 2000' < <(echo 'probe begin { x =' && repeat 100000 '(')
refused 'limit of 2000' < <(echo 'probe begin { x = 1' && repeat 100000 '+1' && echo '}')
refused 'limit of 2500' < <(repeat 4000 'function f#() { f#+() }' && echo 'function f4000() {} probe begin { f0() }')
refused 'limit of 200;' <<<'@define a %( @a %) probe begin { @a }'
refused 'than the limit' < <(repeat 60 '@define m# %( @m#+ @m#+ %)' && echo '@define m60 %( x++; %) probe begin { @m0 }')
refused '100000 points' < <(repeat 40 'probe a# = a#+, a#+ {}' && echo 'probe a40 = begin {} probe a0 { exit() }')
refused '100 deep' < <(repeat 200 'probe a# = a#+ {}' && echo 'probe a200 = begin {} probe a0 { exit() }')
refused 'limit of 10000' < <(echo -n 'probe ' && repeat 40 '{a,b}.' && echo 'c {}')
refused 'more globals' < <(repeat 6000 'global g#;' && echo 'probe begin {}')
refused 'more functions' < <(repeat 6000 'function f#() {}' && echo 'probe begin {}')
refused 'more probes' < <(repeat 6000 'probe begin {}')
refused 'more overloads' < <(repeat 200 'function f() { next }' && echo 'probe begin { f() }')
refused 'more variables' < <(echo 'probe begin {' && repeat 2000 'v# = 1;' && echo '}')
refused 'too complex' <<<'probe begin { println(execname() =~ "a.{30}b") }'
refused 'limit of 8 MiB' < <(echo 'probe begin {' && repeat 3000 'println(execname() =~ "a.{11}b#");' && echo '}')
refused 'limit is 256 MiB' < <(repeat 2000 'global a#[100000];' && repeat 2000 'probe timer.profile { a#[1] = a#[2] }')
refused 'limit is 100000' < <(echo 'global x; probe timer.profile {' && repeat 20000 'if (x & #) x += tid();' && echo '}')
refused '2048 buckets' <<<'global s; probe begin { s <<< 1; print(@hist_linear(s, 0, 1000000000, 1)) }'

# Just within them, it compiles.
{ echo 'global x; probe timer.s(1) {' && repeat 20000 'if (x & #) x += jiffies();' && echo '}'; } >script.stp
run 0 compile
{ echo 'global x' && repeat 5000 'probe timer.profile { x++ }'; } >script.stp
run 0 compile
{ repeat 60 'function f#() { f#+(); f#+() }' && echo 'function f60() { println(1) } probe begin { f0() }'; } >script.stp
run 0 compile
{ repeat 800 'function f#() { f#+() }' && echo 'function f800() { println(1) } probe begin { f0() }'; } >script.stp
run 0 compile
# The copy of this handler that runs a deferred hit would have more values in use than there is room for.
{ echo 'global g = 3; probe kernel.trace("sched_process_fork") { x = tid(); y = g' &&
    repeat 200 'y += x / (y + #) + x % y;' && echo 'g = y }'; } >script.stp
run 0 compile
