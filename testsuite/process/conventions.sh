# shellcheck shell=bash disable=SC2016
# on: host guests
# Structs are found in registers, on the stack and behind hidden pointers, and so are the arguments after them.
run 0 tapster -c conventions -e '
    probe process.function("after_floats") { printdln(" ", $load->count, $last) }
    probe process.function("turn").return { printdln(" ", $value$, $added, $return$) }
    probe process.function("crowded") { printdln(" ", $g, $pair$, $large$, $last) }'
assert_empty stderr
assert_file stdout <<END
4 5
{.first=1, .second=2, .third=3} 10 {.first=13, .second=2, .third=1}
7 {.low=8, .high=9} {.first=13, .second=2, .third=1} -1
END
