# shellcheck shell=bash
# Which probes run after exit() and after errors, and the exit status.
# on: host

for executor in --executor={auto,bpf}; do
    run 1 tapster "$executor" -e '
        probe begin(2) { println("never") }
        probe begin(-1) { println("begin"); exit() }
        probe end(3) { println("never") }
        probe end(2) { error("first") }
        probe end { println("end"); exit() }
        probe error(5) { println("last") }
        probe error { println("error"); error("second") }'
    printf '%s\n' begin end error last | assert_file stdout
    assert_match stderr '^<input>:5:24: error: first$'
    assert_match stderr '^<input>:8:41: error: second$'

    script='global n
        probe timer.ms(1) { if (++n == 4) exit() else println(1 / (n - n)) }
        probe end { println("end ", n) }
        probe error { println("error ", n) }'
    run 1 tapster "$executor" -e "$script"
    assert_file stdout <<<'error 1'
    run 1 tapster "$executor" -e "$script" -DMAXERRORS=2
    assert_file stdout <<<'error 3'
    run 1 tapster "$executor" -e "$script" -DMAXERRORS=3
    assert_file stdout <<<'end 4'
    assert_equal 3 "$(grep -c 'error: division by' stderr)"
    run 0 tapster "$executor" -e "$script" --suppress-handler-errors
    assert_file stdout <<<'end 4'
    assert_match stderr '^tapster: warning: 3 handler errors suppressed'
    assert_no_match stderr division
done

run 1 tapster -e 'probe begin { error("\033[2J%s") }'
assert_match stderr 'error: \\033\[2J%s$'
