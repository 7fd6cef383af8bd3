# shellcheck shell=bash
# bpftrace -p sees only that process, and --container only that container.
# on: guests x86_64

# shellcheck source=testsuite/lib/containers.sh
. "$TOP/testsuite/lib/containers.sh"
ln -s "$BUILD/tapster" bpftrace
cat >writes.bt <<'END'
interval:ms:50 /!@ready/ { @ready = 1; print("ready"); }
tracepoint:syscalls:sys_enter_write /args.count == 77 || args.count == 99/ { @writes[args.count] = count(); }
end { clear(@ready); }
END
mkfifo orders
# shellcheck disable=SC2016
writer='read -r _ <orders; printf %77s "" >/dev/null'

# Lets the writer go after another process has written too.
write_twice() {
    wait_for grep -q ready stdout
    printf %99s '' >/dev/null
    echo >orders
}

sh -c "$writer" &
./bpftrace -q -p $! writes.bt >stdout &
tracer=$!
write_twice
wait $tracer
printf 'ready\n\n\n@writes[77]: 1\n' >expected
assert_file stdout <expected

make_image
mkfifo image/orders
start_container crun shop sh -c 'read -r _ <orders; printf %77s "" >/dev/null; : >done; sleep 1000'
rm stdout orders
ln -s shop/root/orders orders
tapster --container shop writes.bt >stdout &
tracer=$!
write_twice
wait_for test -e shop/root/done
kill $tracer
wait $tracer
assert_file stdout <expected
