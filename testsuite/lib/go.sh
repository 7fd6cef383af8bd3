# shellcheck shell=bash
# The newest Go of Debian's next release, unpacked in the cache.
# shellcheck source=testsuite/lib/kernels.sh
. "$TOP/testsuite/lib/kernels.sh"

fetch_go() {
    local package
    use_suite forky "$1/apt"
    package=$(apt-cache pkgnames golang-1. | grep -e '-go$' | sort -V | tail -n 1)
    unpack_package "$package" "$1"
    unpack_package "${package%-go}-src" "$1" --exclude=testdata --exclude='*_test.go' --exclude=test
    rm -r "$1/apt"
    ln -s "$(cd "$1" && echo usr/lib/go-*)" "$1/root"
}

newest_go() {
    cached go fetch_go
    GOROOT=$cache/go/root GOCACHE=$cache/go/built GOTOOLCHAIN=local "$cache/go/root/bin/go" "$@"
}
