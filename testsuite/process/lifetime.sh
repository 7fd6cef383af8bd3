# shellcheck shell=bash disable=SC2016
# on: host guests
# Beginnings, ends and system calls of processes come in SystemTap's order.
ln -s "$(command -v orders)" linked
run 0 tapster -c orders -e '
    function note(what) { printf("%s %s %d %d\n", what, execname(), pid() == target(), tid() == pid()) }
    probe process.begin, process.end, process.thread.begin, process.thread.end { note(pp()) }
    probe process("./linked").begin { note("orders begins") }
    probe process("true").end { note("true ends") }
    probe process("orders").syscall { if ($syscall == '"$SYS_EXIT_GROUP"') println("exit_group ", $arg1) }
    probe process.syscall.return { if ($syscall == '"$SYS_GETPPID"') println("getppid ", $return == target()) }
    global returns
    probe process.function("descend").return { returns++ }'
# The order of two probes on one exit depends on the kernel.
assert_equal 'true ends true 0 1' "$(grep 'true ends' stdout)"
sed -n '/true ends/d; /orders begins/,$p' stdout >after-exec
assert_file after-exec <<END
orders begins orders 1 1
process.thread.begin orders 1 0
process.thread.end orders 1 0
process.begin orders 0 1
orders begins orders 0 1
getppid 1
process.end true 0 1
process.begin true 0 1
process.end true 0 1
exit_group 0
process.end orders 1 1
returns=64
END
assert_match stderr ' 7 returns missed by the kernel'

# A descendant still counts after its parent has exited, and in a pid namespace too.
cp "$(command -v orders)" orphan
echo '(./orphan </dev/null &) | cat' >family.sh
script='global calls; probe process("./orphan").function("price") { calls++ }'
run 0 unshare --pid --fork --mount-proc tapster -c 'sh family.sh' -e "$script"
assert_file stdout <<<calls=2
