# shellcheck shell=bash
# dns-latency.stp shows each lookup once, although the functions of libc call each other.
# shellcheck source=testsuite/lib/network.sh
. "$TOP/testsuite/lib/network.sh"

check() {
    assert_empty stderr
    awk 'NR > 1 { print $2, $3, $5, $6 }' stdout >table
    assert_file table <<END
peers getaddrinfo EAI_NONAME slow.test.
peers getaddrinfo ok 127.0.0.1
peers gethostbyname failed none.test.
peers gethostbyname2 ok ::1
peers gethostbyname_r ok 127.0.0.2
peers gethostbyname2_r failed none.test.
peers gethostbyaddr_r failed 127.0.0.1
peers getnameinfo EAI_NONAME $1
END
    assert_between 100000 1000000000 "$(awk '$6 == "slow.test." { print $4 }' stdout)"
}

run 0 tapster --example dns-latency -c 'peers 4 lookup'
check 127.0.0.1

# Most hosts have no debuginfo for libc.
run 0 unshare --mount sh -c 'mount -t tmpfs none /usr/lib/debug && tapster --example dns-latency -c "peers 6 lookup"'
check ::1
