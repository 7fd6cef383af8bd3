# shellcheck shell=bash
# on: host
# The options that otherwise load a library work in the static file, which opens none.

ln -s "$BUILD/tapster-$HOSTTYPE" tapster
PATH=$PWD:$PATH
without_libraries() {
    run "$1" strace -o opened -e trace=openat ./tapster "${@:2}"
    assert_match opened 'exited with'
    assert_no_match opened '\.so[".]'
}

without_libraries 0 --format=json -e 'global n probe oneshot { n["\377"] = 7 }' -c 'true ~root'
assert_equal '[["\\xff"],7]' "$(jq -c 'select(.keys) | [.keys, .value]' stdout)"

# shellcheck disable=SC2016
without_libraries 0 --metrics localhost:0 -e 'global n probe begin { n = 7 }' \
    -c 'sh -c "curl -s \$(grep -o http:.* stderr) >scraped"'
assert_match scraped '^tapster_n 7$'

DEBUGINFOD_URLS=file:///absent without_libraries 1 --debuginfod -e 'probe begin {}'
assert_match stderr 'the static file cannot download'

# What is learnt from the C library of a running process.
libc=$(grep -om 1 '/.*/libc\.so\.6' /proc/self/maps)
for script in "probe process(\"$libc\").function(\"strlen\") { println(1) }" 'probe timer.profile { println(@errno) }'; do
    run 0 ./tapster -p3 -e "$script"
    "$BUILD/tapster" -p3 -e "$script" | assert_file stdout
done

# shellcheck source=testsuite/tool/shell.sh
. "$TOP/testsuite/tool/shell.sh"
