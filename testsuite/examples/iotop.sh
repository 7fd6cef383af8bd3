# shellcheck shell=bash
# on: host guests
# timeout: 240
# iotop.stp counts every byte of the command that it starts, and nobody else's.
iotop=$TOP/examples/io/iotop.stp

run 0 tapster "$iotop" -G interval=1000 -c 'transfer 300 200 4097'
assert_empty stderr
assert_file stdout <<END
PROGRAM             READS     BYTES READ   WRITES  BYTES WRITTEN
transfer              301        1229100      200         819400
END

# Descendants count, and the periods add up to the whole.
run 0 tapster "$iotop" -G interval=1 \
    -c 'sh -c "transfer 10 0 100; until grep -q ^transfer stdout; do sleep 0.2; done; transfer 5 7 1000"'
assert_between 2 1000 "$(grep -c '^transfer ' stdout)"
assert_equal '17 6000 7 7000' \
    "$(awk '$1 == "transfer" { for (i = 2; i <= 5; i++) sum[i] += $i } END { print sum[2], sum[3], sum[4], sum[5] }' stdout)"

# bytes_of PROGRAM: read and written.
bytes_of() { awk -v program="$1" '$1 == program { print $3, $5 }' report; }

run 0 tapster "$iotop" -G interval=1000 -o report -c every_transfer
assert_empty stderr
assert_equal "$(xargs <stdout)" "$(bytes_of every_transfer)"

run 0 tapster "$iotop" -G interval=1000 -o report -c 'sh -c "ring_io buffered data 20 5000; ring_io socket 127.0.0.1 3 700"'
assert_equal '102100 102100' "$(bytes_of ring_io)"

# A read counts even if it has been waiting since before the run.
mkfifo pipe
exec 3<>pipe
dd if=pipe of=/dev/null bs=100 count=1 status=none &
reader=$!
wait_for grep -q pipe_read /proc/$reader/wchan
start_tracing "$iotop" -G interval=1000 -o report -x $reader
echo 'nine char' >&3
wait $reader
stop_tracing
assert_equal '10 10' "$(bytes_of dd)"

# A running nginx sends a file with writev and sendfile. curl knows what it sent and received, and nginx also
# reads the file.
# shellcheck source=testsuite/lib/nginx.sh
. "$TOP/testsuite/lib/nginx.sh"
head -c 500000 /dev/zero >page
start_nginx 8474 'sendfile on;'
start_tracing "$iotop" -G interval=1000 -o report -x "$master"
read -r request header body < <(curl --noproxy '*' -so /dev/null -w '%{size_request} %{size_header} %{size_download}\n' \
    http://127.0.0.1:8474/page)
wait_for has_idle_workers
stop_tracing
assert_equal 500000 "$body"
assert_equal "$((request + body)) $((header + body))" "$(bytes_of nginx)"
