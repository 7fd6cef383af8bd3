# shellcheck shell=bash
# on: guests x86_64
# A wildcard whose sites the kernel all refuses is an error, unless the point is optional.

for provider in kernel kprobe; do
    run 1 tapster -T 1 -e "probe $provider"'.function("exc_int3*") { println("hit") }'
    assert_match stderr '^<input>:1:7: error: cannot probe any site of this point, such as .*"exc_int3".*: the kernel does not let'
    assert_empty stdout

    run 0 tapster -e "probe $provider"'.function("exc_int3*") ? { println("hit") } probe begin { println("begun"); exit() }'
    assert_file stdout <<<begun
    assert_match stderr 'warning: .*exc_int3'
done
