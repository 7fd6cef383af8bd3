# shellcheck shell=bash
# input.char and input.line.
# on: host

script='probe input.line { printf("[%s]", line); if (line == "end") exit() } probe input.char { printf("<%s>", char) }'
for executor in --executor={auto,bpf}; do
    printf 'a\0b\nend' | run 0 tapster "$executor" -e "$script"
    printf '<a><b>[ab\n]<\n><e><n><d>[end]' | assert_file stdout
done

printf '%s\n' 0123456789abcdefghij next >lines
run 0 tapster -DMAXSTRINGLEN=16 -e 'probe input.line { print(line); if (line == "next\n") exit() }' <lines
assert_file stdout <<<0123456789abcdenext
assert_match stderr '1 string cut short'

# On a terminal a key needs no Enter, and the terminal is left as it was.
cat >keys.sh <<'END'
stty -g >before
tapster -o keys -e 'probe timer.ms(10) { println("ready") } probe input.char { println("key ", char); exit() }' 2>stderr
stty -g >after
END
{ wait_for grep -qs ready keys && printf k && wait_for test -s after; } | script -qec 'sh keys.sh' /dev/null >terminal
assert_match keys '^key k$'
assert_file after <before
assert_empty terminal
