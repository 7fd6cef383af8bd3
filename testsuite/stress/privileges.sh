# shellcheck shell=bash
# timeout: 240
# CAP_BPF and CAP_PERFMON are enough where the kernel allows, and a missing capability is named.
cp "$(command -v tapster)" "$(command -v storm)" .
chmod a+rx . ..
with() { setpriv --reuid=65534 --regid=65534 --clear-groups --inh-caps="$1" --ambient-caps="$1" ./tapster "${@:2}"; }
counting() { echo "global n; probe $1 { if (pid() == target()) n++ } probe end { println(n) }"; }

# counts EXPECTED ARGUMENT...: for a kernel function. On arm64, Linux 6.1 has only kprobes, which Debian denies.
counts() {
    if [[ $ARCH == arm64 && $PLACE == 6.1 ]]; then
        run 1 with +bpf,+perfmon "${@:2}"
        assert_match stderr 'kernel.perf_event_paranoid is above 2'
    else
        run 0 with +bpf,+perfmon "${@:2}"
        assert_file stdout <<<"$1"
    fi
}

run 0 with +bpf,+perfmon -e "$(counting syscall.getpgid)" -c './storm 1 1'
assert_file stdout <<<1
counts 1 -e "$(counting 'kernel.function("security_task_getpgid").return')" -c './storm 1 1'

run 0 with +bpf,+perfmon -c './storm 1 1' -e 'probe syscall.getpgid { if (pid() == target()) println(is_myproc()) }'
assert_file stdout <<<1

run 1 with +bpf -e "$(counting syscall.getpgid)" -c './storm 1 1'
assert_match stderr 'lacks CAP_PERFMON:'
run 1 with +perfmon -e "$(counting syscall.getpgid)" -c './storm 1 1'
assert_match stderr 'lacks CAP_BPF:'
run 1 with -all -e "$(counting syscall.getpgid)" -c './storm 1 1'
assert_match stderr 'lacks CAP_BPF and CAP_PERFMON:'

# Debian's kernels keep perf events, and so uprobes, for CAP_SYS_ADMIN.
for point in timer.profile 'process("./storm").function("call")'; do
    with +bpf,+perfmon -e "$(counting "$point")" -c './storm 1 1' >stdout 2>stderr || assert_match stderr CAP_SYS_ADMIN
done

run 0 with -all -e 'probe begin { println("no kernel needed"); exit() }'

# Where kprobes are denied, fentry serves a wide wildcard, and the cause is named for what it cannot serve.
paranoia=$(sysctl -n kernel.perf_event_paranoid)
trap 'sysctl -q kernel.perf_event_paranoid="$paranoia"' EXIT
sysctl -q kernel.perf_event_paranoid=3
counts 3 -c './storm 1 3' \
    -e 'global n; probe kernel.function("security_task_*") { if (pid() == target() && ppfunc() == "security_task_getpgid") n++ }
        probe end { println(n) }'
if ! with +bpf,+perfmon -e "$(counting timer.profile)" -c './storm 1 1' >stdout 2>stderr; then
    assert_match stderr 'kernel.perf_event_paranoid is above 2.*lower it to 2'
fi
sysctl -q kernel.perf_event_paranoid=2
run 0 with +bpf,+perfmon -e "$(counting timer.profile)" -c './storm 1 1'
run 0 with +bpf,+perfmon --doctor
assert_match stdout '^yes  kernel functions by kprobes$'
assert_no_match stdout 'remedy: .*CONFIG_.PROBE_EVENTS'

# Each kind of container is named.
script=$(counting syscall.getpgid)
run 1 unshare --user --map-root-user ./tapster -e "$script" -c true
assert_match stderr 'in a user namespace, as in a rootless container'
run 1 unshare --user --map-root-user ./tapster --doctor
assert_match stdout '^no   privileges and BTF: .*user namespace'
run 1 setpriv --bounding-set=-all --inh-caps=-all ./tapster -e "$script" -c true
assert_match stderr 'root without them, as in an unprivileged container'
run 1 without_bpf ./tapster -e "$script" -c true
assert_match stderr 'a seccomp filter, .* denies tapster the system call bpf'
