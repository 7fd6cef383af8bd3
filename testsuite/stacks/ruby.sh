# shellcheck shell=bash disable=SC2046
# on: host guests
# timeout: 300
# ruby_backtrace() and the Ruby frames of a user stack equal the interpreter's own `caller`, in any thread or fiber; a
# deeper stack than 1000 is marked and counted; and an unknown interpreter is refused by name.
# shellcheck source=testsuite/lib/interpreters.sh
. "$TOP/testsuite/lib/interpreters.sh"

script='probe syscall.getppid { if (pid() == target()) printf("%send\n", ruby_backtrace()) }'
weaver='probe syscall.getppid { if (pid() == target()) { print_ubacktrace(); println("end") } }'
program=$TOP/testsuite/stacks/depths.rb

# From 3.4 on, `caller` leaves out the frames of rescue clauses. From 4.0 on, it shows the methods that Ruby itself has
# written in Ruby as if they were C functions, with the place of their caller.
comparable() {
    grep -v -e ppid -e 'rescue in ' | tac |
        awk -F ':in ' '/^<internal:/ { $0 = place ":in " $2 } { place = $1; print }' | tac
}
rubies >commands
while read -r ruby; do
    echo "with $ruby"
    run 0 tapster $(libraries_of "$ruby") -e "$script" -o ours -c "$ruby $program 10 200 750 1100" </dev/null
    assert_file stderr <<<'tapster: warning: 1 backtrace cut short at the greatest depth; that is 127 frames in the kernel, and 1000 in a program'
    assert_match stdout "^generated.rb:302:in \`long'\$"
    # The probe fires inside one more C function.
    assert_equal 6 "$(grep -c "depths.rb:[0-9]*:in \`ppid'\$" ours)"
    assert_between 750 900 "$(awk '/^end$/ { if (++count == 3) print NR - last - 1; last = NR }' stdout)"
    awk '/^end$/ { depth = -1 } ++depth < 1000; depth == 1000 { print "[truncated]" }' stdout | comparable >expected
    comparable <ours | assert_file expected

    # A woven C function has no place, so only its name is compared.
    run 0 tapster $(libraries_of "$ruby") -e "$weaver" -o ours -c "$ruby $program 10 200 750" </dev/null
    comparable <stdout >expected
    sed -nE "s/^ 0x5.{15} : (.*) at (.*) .ruby.\$/\2:in \`\1'/p; s/^ 0x5.{15} : (.*) .ruby.\$/:in \`\1'/p; /^end\$/p" ours |
        comparable >woven
    assert_equal "$(wc -l <expected)" "$(wc -l <woven)"
    assert_equal '' "$(paste woven expected | awk -F '\t' '$1 != $2 && !(/^:/ && $1 == substr($2, length($2) - length($1) + 1))')"
    # In the shallow stack, a block that C calls has native frames on both sides, and so has the outermost frame.
    sed '/^end$/q' ours >shallow
    assert_match shallow ' : _start\+| \[/.*/ruby[0-9.]*\+0x'
    assert_equal '' "$(awk '/ : each.*\[ruby\]$/ && last ~ /\[ruby\]$/ && !/internal/ || /^end$/ && last ~ /\[ruby\]$/; { last = $0 }' shallow)"
done <commands

[[ $PLACE == host ]] || exit 0 # the rest does not depend on the kernel
run 1 tapster -e "$script" -c future_ruby
assert_match stderr 'error: Ruby 9\.4\.1 is not supported; tapster knows the structures of Ruby 3\.1 to 4\.0$'

run 0 tapster -e "$weaver" -c future_ruby
assert_match stdout ' : main\+'
assert_match stderr '^tapster: warning: stacks in /.*/future_ruby have only native frames: Ruby 9\.4\.1 is not supported; '

run 0 tapster -e "$script" -c torn_ruby
assert_file stdout <<<$'[torn]\nend'
assert_match stderr '^tapster: warning: 1 backtrace torn in Python or Ruby; '
