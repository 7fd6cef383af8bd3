# shellcheck shell=bash
# timeout: 240
# shellcheck disable=SC2016
# The static file runs the bundled tools in a root that holds nothing else, and that cannot be written to.

mkdir -p root/{proc,sys,dev}
cp "$BUILD/tapster-$HOSTTYPE" root/tapster
assert_between 1000000 4999999 "$(stat -c %s root/tapster)"
trap 'umount -R root; kill -9 $(jobs -p) 2>/dev/null || true' EXIT
mount --bind root root
mount -o remount,bind,ro root
for directory in proc sys dev; do
    mount --bind /$directory root/$directory
done

run 0 chroot root /tapster --doctor
assert_match stdout '^yes +user-space functions'

# trace EXAMPLE COMMAND...: the root has no command to start, so one that waits outside is let go once the probes
# are armed. The run ends with it.
trace() {
    local target tracer
    rm -f gate stdout stderr
    mkfifo gate
    (read -r <gate && exec "${@:2}") &
    target=$!
    env -i "$(command -v chroot)" root /tapster --example "$1" -x $target \
        -E 'probe input.line { warn("armed") }' <<<'' >stdout 2>stderr &
    tracer=$!
    until grep -qs armed stderr; do
        kill -0 $tracer || fail "$1 did not start"
        sleep 0.1
    done
    echo >gate
    wait $target
    kill $tracer 2>/dev/null || true
    wait $tracer || fail "$1 failed"
}

trace iotop dd if=/dev/zero of=/dev/null bs=1000 count=77 status=none
assert_equal 77000 "$(awk '$1 == "dd" { sum += $NF } END { print sum }' stdout)"

trace strace mkdir made
assert_match stdout 'mkdir(at)?\((AT_FDCWD, )?"made", 0777\) += 0'

trace timeouts perl -e 'select(undef, undef, undef, 0.001) for 1 .. 7'
assert_equal 7 "$(awk '$2 == "perl" { sum += $4 } END { print sum }' stdout)"

trace oncpu perl -e '$n++ while (times)[0] < 0.5'
assert_match stdout '^perl;.*;main;perl_run;Perl_runops_standard'
