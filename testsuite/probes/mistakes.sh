# shellcheck shell=bash
# Mistakes that only a kernel with function probes lets the compiler reach.
# shellcheck disable=SC2016 # $ starts the script's variables

run 1 tapster -p2 -e 'probe kernel.function("vfs_raed") { exit() }'
assert_match stderr "^<input>:1:7: error: there is no function 'vfs_raed' in kernel"
assert_match stderr '^note: did you mean vfs_read'

run 1 tapster -p2 -e 'probe kernel.function("vfs_read") { println($cuont) }'
assert_match stderr '^<input>:1:45: error: .*\$cuont'
assert_match stderr 'did you mean \$?count'

run 1 tapster -p2 -e 'probe kernel.function("vfs_read") { println($return) }'
assert_match stderr '^<input>:1:45: error: .* has no \$return'
assert_match stderr '^note: only a \.return probe has it'
