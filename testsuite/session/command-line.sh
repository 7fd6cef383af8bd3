# shellcheck shell=bash
# Options, the three sources of a script, and what is said of a bad command line.
# on: host
# shellcheck disable=SC2016

echo 'global n = 1, s = "a" probe oneshot { println($#, " ", $1, " ", @2, " ", n, " ", s) }' >script.stp
run 0 tapster script.stp 7 -G n=5 'two words' -Gs=b
assert_file stdout <<<'2 7 two words 5 b'
run 0 tapster - -- -7 -v <script.stp
assert_file stdout <<<'2 -7 -v 1 a'
run 0 tapster -g -u -w -s 3 -d /bin/ls --ldd --all-modules -p5 1 -e "$(<script.stp)" 2
assert_file stdout <<<'2 1 2 1 a'
assert_empty stderr

run 0 tapster -DMAXACTION=0x100 -D WIDTH=12 -e 'probe oneshot { println(@const("MAXACTION") + @const("WIDTH")) }'
assert_file stdout <<<268
run 0 tapster -x $$ -o 'out-%%.txt' -e 'probe oneshot { println(target()) }'
assert_empty stdout
assert_file out-%.txt <<<$$

run 0 tapster -V
assert_match stdout '^tapster [0-9]+\.[0-9]+'
run 0 tapster -v -e 'probe oneshot { println(1) }'
assert_match stderr '^tapster: compiled the script in [0-9.]+ ms$'
assert_match stderr '^tapster: ran the end probes in '

# The manual has every option and limit that --help has.
run 0 tapster --help
cat "$TOP"/doc/{manual/running,reference/limits}.md >manual
grep -oE '^  (-[A-Za-z]|--[a-z-]+|[A-Z_]+)' stdout | while read -r name; do
    assert_match manual "\`${name}[[ =\`]"
done

refused() {
    run 1 tapster "${@:2}"
    assert_empty stdout
    assert_match stderr "$1"
}
refused 'no script to run'
refused 'cannot read missing.stp: No such file' missing.stp
refused 'cannot read \.: Is a directory' .
refused 'larger than the limit of 4 MiB' /dev/zero
refused 'unknown option -Z$' -vZ script.stp
refused 'did you mean --skip-badvars' script.stp --skip-badvar5
refused 'put -- before it' script.stp -7
refused '-c needs COMMAND after it' script.stp -c
refused '--ldd takes no value' --ldd=1 script.stp
refused 'give only one' -c true -x 1 script.stp
refused "-D MAXSTRINGLEN takes a number from 16 to 8192, not '9000'" -DMAXSTRINGLEN=9000 script.stp
refused '-D MAXACTION takes a number' -DMAXACTION=lots script.stp
refused '-G takes NAME=VALUE' -G n script.stp
refused '-T takes a number of seconds' -T nan script.stp
refused '-p takes a number from 1 to 5' -p9 script.stp
refused 'cannot write to missing/out: No such file' -o missing/out script.stp 1 2
