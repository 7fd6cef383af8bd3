# shellcheck shell=bash disable=SC2016
# With kernel.kptr_restrict=2, what needs a symbol's address is refused with the reason, and the rest works.

sysctl -q kernel.kptr_restrict=2
trap 'sysctl -q kernel.kptr_restrict=0' EXIT

scripts=('probe kernel.function("vfs_read") { println(addr()) }')
# Debian's 6.1 for arm64 lists no variables, hidden or not.
if [[ $ARCH != arm64 || $PLACE != 6.1 ]]; then
    scripts+=('probe begin { println(&@var("max_threads")) }' 'probe begin { println(get_cycles()) }'
        'probe softirq.entry { println(vec) }' 'probe kernel.data("max_threads").write { exit() }')
fi
for script in "${scripts[@]}"; do
    run 1 tapster -c 'cat /dev/null' -e "$script"
    assert_empty stdout
    assert_match stderr 'the kernel hides .*kernel.kptr_restrict'
done

run 0 tapster -c 'getsids 3' -e '
  global calls
  probe kernel.function("'"$SYS_PREFIX"'getsid") { calls[symname(stack(0))]++ }
  probe softirq.entry ? { if (vec_nr > 100) exit() }
  probe end { foreach (count = name in calls) println(name, " ", count) }'
assert_empty stderr
assert_match stdout 'sys_getsid 6$'
