# shellcheck shell=bash
# on: host guests
# timeout: 240
# --remote brings the static file to a host that has no tapster, and leaves nothing there however the run ends.
# shellcheck disable=SC2016

# shellcheck source=testsuite/lib/sshd.sh
. "$TOP/testsuite/lib/sshd.sh"
trap 'stop_servers; kill $(jobs -p) 2>/dev/null || true; [[ $PLACE == host ]] || umount /dev/shm' EXIT
mkdir -p here there /dev/shm
cp "$BUILD/tapster-$HOSTTYPE" here/tapster
PATH=$PWD/there:/usr/sbin:/usr/bin
! command -v tapster || fail 'the host has a tapster'
start_servers bare

files_there() { find /dev/shm /run /tmp /var/tmp ~ -maxdepth 1 -name 'tapster.??????' | sort; }
holds_no_file() { [[ ! $(find /proc/[0-9]*/fd/4 -lname '*/tapster.* (deleted)' 2>/dev/null) ]]; }
holds_file() { ! holds_no_file; }
assert_clean() {
    wait_for holds_no_file
    files_there | assert_file before
}
files_there >before

# Copying is slow under emulation, so a guest only traces. The other cases need no probes in the kernel.
if [[ $PLACE != host ]]; then
    mount -t tmpfs -o noexec none /dev/shm # the first choice, which must be passed over
    run 0 here/tapster --remote bare -c 'dd if=/dev/zero of=/dev/null count=77 status=none' \
        -e 'global n probe begin { println(execname()) } probe syscall.write { if (pid() == target()) n++ }'
    assert_file stdout <<<$'bare: tapster\nall: n=77'
    assert_empty stderr
    assert_clean
    exit
fi

# The usual build sends the static file that lies beside it. Like the real one, this sudo closes descriptors.
printf '#!/bin/sh\nshift\nexec "$@" 4<&-\n' >there/sudo
chmod +x there/sudo
run 0 "$BUILD/tapster" --remote bare --remote-command 'sudo -n tapster -G n=5' -e 'global n probe oneshot { println(n) }'
assert_file stdout <<<'bare: 5'
assert_clean

for victim in ssh near_end far_end; do
    rm stdout
    here/tapster --remote bare -e 'probe begin { println(pid()) } probe timer.s(99) {}' >stdout 2>stderr &
    wait_for grep -qs ^bare: stdout
    holds_file || fail 'the test does not see the file'
    case $victim in
    ssh) kill -9 "$(pgrep -P $!)" ;;
    near_end) kill -9 $! ;;
    far_end) kill -9 "$(sed 's/^bare: //' stdout)" ;;
    esac
    wait $! && fail 'a lost host is a failure'
    assert_clean
done

# The connection ends halfway through the file.
mkdir cutting
printf '#!/bin/sh\nstdbuf -o0 head -c 1000000 | %s "$@"\n' "$PWD/bin/ssh" >cutting/ssh
chmod +x cutting/ssh
PATH=$PWD/cutting:$PATH run 1 here/tapster --remote bare -e 'probe oneshot {}'
assert_match stderr '^bare: the program did not arrive whole'
assert_clean

# A host of another architecture gets the file of that name, or the error names it.
printf '#!/bin/sh\necho riscv64\n' >there/uname
chmod +x there/uname
run 1 here/tapster --remote bare -e 'probe oneshot {}'
assert_match stderr "bare: tapster is not installed there, and there is no $PWD/here/tapster-riscv64 to bring"
printf '#!/bin/sh\necho the other file >&2\n' >here/tapster-riscv64
run 1 here/tapster --remote bare -e 'probe oneshot {}'
assert_match stderr '^bare: the other file$'
assert_clean
