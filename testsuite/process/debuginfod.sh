# shellcheck shell=bash disable=SC2016
# on: host
# Only --debuginfod makes tapster ask a server for debuginfo.
cp "$(command -v orders)" whole
cp whole twin
dwz -m supplement whole twin
publish() {
    local id
    id=$(readelf -n "$1" | awk '/Build ID/ { print $3 }')
    mkdir -p "served/buildid/$id"
    mv "$1" "served/buildid/$id/debuginfo"
}
objcopy --strip-all whole bare
objcopy --only-keep-debug whole debuginfo
publish debuginfo
publish supplement

python3 -u -m http.server -b 127.0.0.1 -d served 0 >address 2>requests &
server=$!
trap 'kill $server 2>/dev/null || true' EXIT
wait_for grep -qs 'port [0-9]* ' address
DEBUGINFOD_URLS=http://127.0.0.1:$(grep -oP 'port \K[0-9]+' address)
export DEBUGINFOD_URLS DEBUGINFOD_CACHE_PATH=$PWD/cache no_proxy=127.0.0.1
script='probe process.function("price") { println($order->id) }'

run 1 tapster -c ./bare -e "$script"
assert_match stderr 'install the debuginfo of /.*/bare'
# The command still gets the variable.
run 0 tapster -d ./bare -c 'printenv DEBUGINFOD_URLS' -e '
    probe process.plt("exit")?, syscall.exit_group { if (pid() == target()) print_ubacktrace_fileline() }'
assert_match stdout "^$DEBUGINFOD_URLS\$"
assert_empty requests

run 0 tapster --debuginfod -c ./bare -e "$script"
assert_empty stderr
assert_equal '3 -9' "$(xargs <stdout)"
assert_equal 2 "$(grep -c 'GET /buildid/[0-9a-f]*/debuginfo .* 200 ' requests)"

# A file that the server lacks is no news, but a server that does not answer is.
gcc -s -o unknown -x c - <<<'int main(void) { return 0; }'
run 1 tapster --debuginfod -p4 -e 'probe process("./unknown").function("main") { }'
assert_no_match stderr 'cannot download'
kill $server
wait $server || true
DEBUGINFOD_CACHE_PATH=$PWD/empty run 1 tapster --debuginfod -c ./bare -e "$script"
assert_match stderr 'cannot download debuginfo: Connection refused'
DEBUGINFOD_URLS='' run 1 tapster --debuginfod -c ./bare -e "$script"
assert_match stderr 'error: --debuginfod needs servers in .DEBUGINFOD_URLS'
