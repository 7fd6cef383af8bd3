# shellcheck shell=bash
# Takes a fresh Debian 12 machine to a built tapster. Source it from the top of the tree.

build_packages=(autoconf automake bison clang flex gcc libbpf-dev libc6-dev libdw-dev libelf-dev make pkgconf
    libdebuginfod-dev libiberty-dev libjansson-dev liblzma-dev libmicrohttpd-dev libedit-dev libunistring-dev libdeflate-dev libzstd-dev
    lowdown zlib1g-dev)

as_root() {
    if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# install_packages [PACKAGE...]: those that the build needs, and these.
install_packages() {
    local package missing=()
    for package in "${build_packages[@]}" "$@"; do
        [[ $(dpkg-query -Wf '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    echo "Installing ${missing[*]}" >&2
    as_root apt-get -qq update
    as_root env DEBIAN_FRONTEND=noninteractive apt-get -qq install --no-install-recommends "${missing[@]}" >&2
}

# build [CONFIGURE_OPTION...]
build() {
    echo 'Building tapster' >&2
    if [[ ! -e Makefile ]] || (($#)); then
        autoreconf -i
        ./configure -q "$@"
    fi
    make -s -j"$(nproc)"
}
