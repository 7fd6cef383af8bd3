# shellcheck shell=bash
# The kernels that tests run on, and the cache that holds them. They are unpacked, never installed.

# shellcheck disable=SC2034
kernels=(6.1 6.12)
declare -A kernel_packages=([6.1]=linux-image-amd64 [6.12]=linux-image-6.12-amd64)
cache=${TAPSTER_TEST_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/tapster-tests}

# cached NAME FUNCTION: has FUNCTION fill the directory $cache/NAME, unless that was done before.
cached() {
    [[ -d $cache/$1 ]] && return
    mkdir -p "$cache"
    (
        flock 9
        [[ -d $cache/$1 ]] && exit
        echo "guest: preparing $cache/$1" >&2
        rm -rf "$cache/$1.partial"
        mkdir "$cache/$1.partial"
        "$2" "$cache/$1.partial"
        mv "$cache/$1.partial" "$cache/$1"
    ) 9>"$cache/$1.lock"
}

# unpack_package PACKAGE DIRECTORY [MEMBER...]
unpack_package() {
    (cd "$2" && apt-get -qq -o APT::Sandbox::User="$(id -un)" download "$1")
    tar -x -C "$2" "${@:3}" < <(dpkg-deb --fsys-tarfile "$2"/*.deb 2>/dev/null)
    rm "$2"/*.deb
}

# shellcheck disable=SC2154 # the caller chooses $kernel
fetch_kernel() {
    local package
    package=$(apt-cache depends "${kernel_packages[$kernel]}" | awk '$1 == "Depends:" { print $2; exit }')
    unpack_package "$package" "$1"
    depmod -b "$1" "${package#linux-image-}"
}

# Only vmlinux: the modules' debuginfo is eight times as large.
# shellcheck disable=SC2154
fetch_debuginfo() {
    unpack_package "linux-image-$release-dbg" "$1" --occurrence "./usr/lib/debug/boot/vmlinux-$release"
}
