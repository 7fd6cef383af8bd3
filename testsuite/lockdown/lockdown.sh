# shellcheck shell=bash disable=SC2016
# Lockdown cannot be undone, so this test has a directory, and with that a guest, of its own.
mkdir security
mount -t securityfs none security
trap 'umount security' EXIT
reading='probe kernel.trace("sched_process_exec") { if (pid() == target()) println(kernel_string($bprm->filename)) }'

echo integrity >security/lockdown
run 0 tapster -e "$reading" -c /bin/true
assert_match stdout /bin/true

echo confidentiality >security/lockdown
for script in "$reading" 'probe kprobe.function("security_task_getpgid") { println(1) }'; do
    run 1 tapster -e "$script" -c /bin/true
    assert_match stderr 'error: .*the kernel is locked down'
    assert_no_match stderr 'bug'
done

# What reads no kernel memory still works.
run 0 tapster -e 'probe syscall.getpgid { if (pid() == target()) println("seen") }' -c 'storm 1 1'
assert_file stdout <<<seen

run 0 tapster --doctor
assert_match stdout '^no   reading kernel memory: the kernel is locked down'
assert_no_match stdout 'remedy: .*CONFIG_KPROBE'
