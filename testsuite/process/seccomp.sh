# shellcheck shell=bash disable=SC2016
# on: host guests
# A process that installs a seccomp filter while it is probed comes to no harm.
returns='probe process.function("pick").return, process.function("main").return { println(ppfunc(), " ", $return) }
         probe process.function("pick").return { println("of ", $number) }'
check() {
    run 0 "$@" -c sandboxed -e "$returns"
    assert_empty stderr
    assert_match stdout '^sum 627$'
    assert_equal 'pick 21 of 7 pick 5 of 10 pick 1 of 2 main 0' "$(grep -v sum stdout | xargs)"
}
check tapster
jump=(-c sandboxed -e 'probe process.function("relay").return { println("relay ", returnval()) }')
run 0 tapster "${jump[@]}"
assert_match stdout '^relay 1$'

# In a sandbox of its own, tapster cannot try the kernel, and assumes the worst of one that has the call.
check sandboxed tapster
if grep -qw __x64_sys_uretprobe /proc/kallsyms; then
    run 1 sandboxed tapster "${jump[@]}"
    assert_match stderr 'error: cannot probe .*relay.*: it may end in a jump, .* seccomp filter'
    run 1 sandboxed tapster -c sandboxed -e 'probe process.plt("getppid").return { }'
    assert_match stderr 'error: cannot probe .*getppid.*: it may end in a jump'
else
    run 0 sandboxed tapster "${jump[@]}"
    assert_match stdout '^relay 1$'
fi

# From Linux 6.18, a probe on a long nop may be a call that leads to the system call uprobe.
counted=(-c sandboxed -e 'global hits probe process.statement($1) { hits++ }')
address_of() { nm "$(command -v sandboxed)" | awk -v name="$1" '$3 == name { print "0x" $1 }'; }
run 0 tapster "${counted[@]}" "$(address_of padded)"
assert_equal 'hits=3 sum 627' "$(sort stdout | xargs)"
if grep -qw __x64_sys_uprobe /proc/kallsyms; then
    run 1 tapster "${counted[@]}" "$(address_of padding)"
    assert_match stderr "error: cannot probe .*would overwrite the function's data"
else
    run 0 tapster "${counted[@]}" "$(address_of padding)"
    assert_equal 'hits=3 sum 627' "$(sort stdout | xargs)"
fi
