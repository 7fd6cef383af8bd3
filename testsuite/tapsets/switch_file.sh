# shellcheck shell=bash
# on: host
# switch_file() starts a numbered file, but only under -o.

script='probe oneshot { println("a"); switch_file(); println("b"); switch_file(); println("c") }'
run 0 tapster -o log -e "$script"
assert_equal 'log:a log.1:b log.2:c' "$(grep . log* | xargs)"
run 0 tapster -e "$script"
assert_equal 'a b c' "$(xargs <stdout)"
