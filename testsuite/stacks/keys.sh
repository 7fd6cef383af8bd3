# shellcheck shell=bash disable=SC2016
# on: host guests
# A stack that is counted without a lock travels packed, and must come out as the text that backtrace() gives.

script='global packed, texts
  function stack_text:string() { return @1 == "user" ? ubacktrace() : backtrace() }
  probe process.function("mark"), process.function("descend"), syscall.exit_group {
    if (pid() != target()) next
    if (@1 == "user") packed[pp(), ubacktrace()]++; else packed[pp(), backtrace()]++
    texts[pp(), stack_text()]++
  }
  probe end {
    foreach (count = [point, stack] in packed) printdln("|", "packed", point, stack, count)
    foreach (count = [point, stack] in texts) printdln("|", "texts", point, stack, count)
  }'

# check WHOSE OPTION...
check() {
    run 0 tapster "${@:2}" -c 'stacks deep 4' -e "$script" "$1"
    assert_match stdout '^packed.*exit_group.*0x[0-9a-f]+ 0x[0-9a-f]+ '
    assert_equal "$(sed -n 's/^texts//p' stdout)" "$(sed -n 's/^packed//p' stdout)"
}

tapster -p3 -c 'stacks deep 4' -e "$script" user >code
assert_match code list_packed
check kernel
check user
assert_empty stderr

# Each of the two arrays counts its cuts, for every hit.
check user -DMAXBACKTRACE=5
assert_match stdout '0xffffffffffffffff \|1$'

# What does not fit the string is behind its last number, which prints as those frames.
check user -DMAXSTRINGLEN=100
assert_match stdout '^packed.*"mark.*\|(0x[0-9a-f]{12} ){9}\|1$'
assert_empty stderr
