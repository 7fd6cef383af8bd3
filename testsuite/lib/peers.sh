# shellcheck shell=bash
# The newest bpftrace and bcc's libbpf-tools, from Debian unstable, unpacked in the cache with the libraries that they need.
# shellcheck source=testsuite/lib/kernels.sh
. "${BASH_SOURCE[0]%/*}/kernels.sh"

peers=$cache/peers

fetch_peers() {
    local package
    use_suite sid "$1/apt"
    apt-get -qq -o APT::Sandbox::User="$(id -un)" install --download-only --no-install-recommends bpftrace libbpf-tools >&2
    for package in "$1"/apt/archives/*.deb; do dpkg-deb -x "$package" "$1"; done
    rm -r "$1/apt"
}

# A guest cannot download, so this must be called outside first.
prepare_peers() { cached peers fetch_peers; }

# peer_command PROGRAM: prints the command that runs it, with its own release's loader and libraries.
peer_command() {
    local libraries=$peers/usr/lib/x86_64-linux-gnu
    echo "$libraries/ld-linux-x86-64.so.2 --library-path $libraries $(PATH=$peers/usr/bin:$peers/usr/sbin command -v "$1")"
}
