# shellcheck shell=bash
# CAP_BPF and CAP_PERFMON are enough where the kernel allows, and a missing capability is named.
cp "$(command -v tapster)" "$(command -v storm)" .
chmod a+rx . ..
with() { setpriv --reuid=65534 --regid=65534 --clear-groups --inh-caps="$1" --ambient-caps="$1" ./tapster "${@:2}"; }
counting() { echo "global n; probe $1 { if (pid() == target()) n++ } probe end { println(n) }"; }

for point in syscall.getpgid 'kernel.function("security_task_getpgid").return'; do
    run 0 with +bpf,+perfmon -e "$(counting "$point")" -c './storm 1 1'
    assert_file stdout <<<1
done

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
