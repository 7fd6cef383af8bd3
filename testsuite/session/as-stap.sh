# shellcheck shell=bash
# Linked as stap, tapster runs scripts that start themselves, such as two of Debian's.
# shellcheck disable=SC2016

ln -s "$(command -v tapster)" stap
PATH=$PWD:$PATH
examples=/usr/share/systemtap/examples

printf '%s\n' '#!/usr/bin/env stap' 'probe oneshot { println(@1) }' >hello
chmod +x hello
run 0 ./hello world
assert_file stdout <<<world

run 0 sh $examples/process/strace.stp -c 'cat /etc/debian_version'
assert_match stdout 'openat\(AT_FDCWD, "/etc/debian_version", O_RDONLY.*\) = 3'
