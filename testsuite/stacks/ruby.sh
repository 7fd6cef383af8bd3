# shellcheck shell=bash
# on: host guests
# ruby_backtrace() equals the interpreter's own `caller`, in any thread or fiber; a deeper stack than 1000 is marked
# and counted; and an unknown interpreter is refused by name.

script='probe syscall.getppid { if (pid() == target()) printf("%send\n", ruby_backtrace()) }'
run 0 tapster -e "$script" -o ours -c "ruby --disable-gems $TOP/testsuite/stacks/depths.rb 10 200 750 1100"
assert_file stderr <<<'tapster: warning: 1 backtrace cut short at the greatest depth; that is 127 frames in the kernel, and 1000 in a program'
assert_equal '10 200 750 1100 12 30' "$(awk '/^end$/ { print NR - last - 1; last = NR }' stdout | xargs)"
assert_match stdout "^generated.rb:302:in \`long'\$"
# The probe fires inside one more C function.
assert_equal 6 "$(grep -c "depths.rb:6:in \`ppid'\$" ours)"
awk '/^end$/ { depth = -1 } ++depth < 1000; depth == 1000 { print "[truncated]" }' stdout >expected
grep -v ppid ours | assert_file expected

[[ $PLACE == host ]] || exit 0 # the rest does not depend on the kernel
run 1 tapster -e "$script" -c future_ruby
assert_match stderr 'error: Ruby 9\.4\.1 is not supported; tapster knows the structures of Ruby 3\.1$'

run 0 tapster -e "$script" -c torn_ruby
assert_file stdout <<<$'[torn]\nend'
assert_match stderr '^tapster: warning: 1 Ruby backtrace torn; '
