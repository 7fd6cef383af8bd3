# shellcheck shell=bash
# The kernels that tests run on, and the cache that holds them. They are unpacked, never installed.

# Debian 12's own kernels are what a test means by "guests". Only they have debuginfo.
stable_kernels=(6.1 6.12)
# shellcheck disable=SC2034
kernels=("${stable_kernels[@]}" newest)
newest_suite=trixie-backports
declare -A kernel_packages=([6.1]=linux-image-amd64 [6.12]=linux-image-6.12-amd64 [newest]=linux-image-amd64
    [6.1-arm64]=linux-image-arm64 [6.12-arm64]=linux-image-6.12-arm64)
cache=${TAPSTER_TEST_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/tapster-tests}
# shellcheck source=testsuite/lib/arm64.sh
. "${BASH_SOURCE[0]%/*}/arm64.sh"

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

# Prints the release that the kernel's metapackage stands for.
# shellcheck disable=SC2154 # the caller chooses $kernel
current_release() {
    apt-cache depends "${kernel_packages[$kernel]}" | sed -n 's/^ *Depends: linux-image-//p'
}

# use_sources DIRECTORY ARCHITECTURE SOURCES: makes apt see only SOURCES, which has lines of the form "MIRROR SUITE".
# Its lists go to DIRECTORY, so the machine's own stay as they are.
use_sources() {
    local source
    if [[ $3 != *:/* ]]; then
        echo "guest: apt knows no mirror of Debian; run apt-get update" >&2
        return 1
    fi
    mkdir -p "$1"/{lists,archives}/partial
    while read -r source; do
        echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $source main"
    done <<<"$3" >"$1/sources.list"
    cat >"$1/apt.conf" <<END
APT::Architecture "$2";
APT::Architectures "$2";
Dir::Etc::SourceList "$1/sources.list";
Dir::Etc::SourceParts "/dev/null";
Dir::State::Lists "$1/lists";
Dir::State::Status "/dev/null";
Dir::Cache "$1";
END
    export APT_CONFIG=$1/apt.conf
    apt-get -qq -o APT::Sandbox::User="$(id -un)" update --error-on=any
}

# mirror_of LABEL: prints the mirror that this machine uses for that archive.
mirror_of() {
    # shellcheck disable=SC2016 # apt expands it
    apt-get indextargets --format '$(REPO_URI)' "Label: $1" | sed -n 1p
}

# use_suite SUITE DIRECTORY: makes apt see only that suite, on the mirror that this machine uses.
use_suite() {
    use_sources "$2" amd64 "$(mirror_of Debian) $1"
}

# Debian 13's backports split a kernel into three packages, and keep its image beside the modules.
fetch_newest_kernel() {
    local release part
    use_suite "$newest_suite" "$1/apt"
    release=$(current_release)
    for part in base binary modules; do
        unpack_package "linux-$part-$release" "$1"
    done
    mv "$1/usr/lib" "$1/lib"
    mkdir -p "$1/boot"
    for part in vmlinuz config; do
        ln -f "$1/lib/modules/$release/$part" "$1/boot/$part-$release"
    done
}

fetch_kernel() {
    [[ $kernel != *-arm64 ]] || use_arm64_packages "$1/apt"
    if [[ $kernel == newest ]]; then
        fetch_newest_kernel "$1"
    else
        unpack_package "linux-image-$(current_release)" "$1"
    fi
    rm -rf "$1/apt"
    depmod -b "$1" "$(ls "$1/lib/modules")"
}

# The modules' debuginfo is eight times as large as that of vmlinux, so unpacking stops at two that come early.
# shellcheck disable=SC2154
fetch_debuginfo() {
    local members=("boot/vmlinux-$release")
    if [[ $kernel == *-arm64 ]]; then
        use_arm64_packages "$1/apt"
        members+=("lib/modules/$release/kernel/crypto/"{md4,michael_mic}.ko)
    else
        members+=("lib/modules/$release/kernel/arch/x86/kernel/"{cpuid,msr}.ko)
    fi
    unpack_package "linux-image-$release-dbg" "$1" --occurrence "${members[@]/#/./usr/lib/debug/}"
    rm -rf "$1/apt"
}
