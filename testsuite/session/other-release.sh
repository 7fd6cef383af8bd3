# shellcheck shell=bash disable=SC2016
# on: 6.1
# timeout: 240
# Distributions add new features to old releases, so nothing may go by the release. A kernel that calls itself
# 5.14 passes tests of each kind of probe. $RELEASE_CASES runs others.
mkdir disguised
printf '#!/bin/sh\nLD_PRELOAD=%q exec %q "$@"\n' "$(command -v other_release)" "$(command -v tapster)" >disguised/tapster
chmod +x disguised/tapster
ln -s "$BUILD/generated" disguised
echo 5.14.0-503.el9 >osrelease
mount --bind osrelease /proc/sys/kernel/osrelease
ln -s "/boot/config-$(uname -r)" "/boot/config-$(<osrelease)"
trap 'rm "/boot/config-$(<osrelease)"; umount /proc/sys/kernel/osrelease' EXIT

run 0 disguised/tapster -e 'probe oneshot { println(%( kernel_v == "5.14.0" %? "disguised" %: "real" %)) }'
assert_file stdout <<<disguised

run 0 disguised/tapster -c 'storm 1 3' -e 'global n
    function count(kind) { if (pid() == target()) n[kind]++ }
    probe syscall.getpgid { count("call") }
    probe syscall.getpgid.return { count("return") }
    probe kernel.function("security_task_getpgid") { count("fentry") }
    probe kprobe.function("security_task_getpgid").return { count("kretprobe") }
    probe kernel.trace("sched_process_exec") { count("tracepoint") }
    probe end { foreach (kind+ in n) println(kind, " ", n[kind]) }'
assert_file stdout <<END
call 3
fentry 3
kretprobe 3
return 3
tracepoint 1
END

run 0 disguised/tapster --doctor
assert_match stdout '^Linux 5\.14\.0'
# Linux 6.1 has no fentry on arm64, whatever it calls itself.
[[ $ARCH != arm64 || $PLACE != 6.1 ]] || sed -i '/^no .* by fentry/d' stdout
assert_no_match stdout '^no +(a recent|tracepoints|system calls|kernel functions|user-space|CPU sampling)'

read -ra cases <<<"${RELEASE_CASES:-language/operators.stp:probe language/full-array.stp:probe probes/target-variables.stp:}"
TAPSTER_BUILD=$PWD/disguised "$TOP/testsuite/lib/execute" "$PLACE" "${cases[@]}" >verdicts || true
[[ $(grep -c '^PASS' verdicts) == "${#cases[@]}" ]] || fail "$(grep -v ^PASS verdicts)"
