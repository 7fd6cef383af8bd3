# shellcheck shell=bash disable=SC2016
# System calls outside the target set are turned away before any handler runs, but only if no handler could act on them.

sleep 1000 &
idle=$!
trap 'kill $idle' EXIT

# counts EXPECTED CONDITION [PROBES [WARNING]]: of the 14 calls of a process outside the set.
counts() {
    start_tracing -x $idle -e 'global n
      probe syscall.getsid.return { if ('"$2"') n++ }
      '"${3:-}"'
      probe end { println(n) }'
    getsids 7
    stop_tracing "${@:4}"
    assert_equal "$1" "$(<stdout)"
}
counts 14 'target_set_pid(pid()) || execname() == "getsids"'
counts 14 '!in_target() && execname() == "getsids"'
counts 14 'target_set_pid(target()) && execname() == "getsids"'
counts 14 'execname() == "getsids"' 'probe syscall.getpid.return { if (in_target()) n += 100 }'
counts 0 'in_target()' '' 'never fired in the target or its descendants'

run 0 tapster -c 'getsids 7' -e 'global n; probe syscall.getsid, syscall.getsid.return { if (in_target()) n++ } probe end { println(n) }'
assert_equal 28 "$(<stdout)"
