# shellcheck shell=bash
# on: host guests
# name, argstr and retstr of 64-bit and 32-bit calls, from a wildcard and from probes that name the calls.

cp "$TOP/testsuite/probes/syscall-arguments.txt" expected
# arm64 lacks a few old calls, and syscall-arm32.sh has its 32-bit ones.
[[ $ARCH == x86_64 ]] || sed -Ei '/^(mknod|access|utime|select)\(/d; /^open\(/,$d' expected

trace() {
    run 0 tapster -c odd_calls -e "
        global started, text
        probe syscall.getppid { if (pid() == target()) started = 1 }
        probe syscall.$1 { if (pid() == target() && started) text = argstr }
        probe syscall.$1.return {
            if (pid() == target() && started && name !~ \"^get\") printf(\"%s(%s) = %s\\n\", name, text, retstr)
        }"
    assert_match stderr '^tapster: warning: 3 values replaced because user memory was unreadable'
    assert_equal 1 "$(wc -l <stderr)"
    assert_file stdout <expected
}

trace '*'

# The text for a call is the same whatever the kernel, and these many handlers load slowly in a guest.
if [ "$PLACE" != 6.12 ]; then
    trace "{$(cut -d'(' -f1 stdout | grep -vx mmap | sort -u | paste -sd,),pwrite32,compat_execve,compat_nanosleep,compat_clock_nanosleep,rt_sigaction32}"
fi
