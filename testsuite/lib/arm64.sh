# shellcheck shell=bash disable=SC2154 # $cache comes from kernels.sh
# Debian's packages for arm64, unpacked in the cache. They are the cross-build's libraries and the guest's /usr.

arm64_packages=(
    libbpf-dev libbz2-dev libc6-dev libcmocka-dev libdebuginfod-dev libdw-dev libelf-dev libiberty-dev libjansson-dev liblzma-dev
    libmicrohttpd-dev libedit-dev libunistring-dev libdeflate-dev libzstd-dev libzydis-dev systemtap-sdt-dev zlib1g-dev
    bash binutils busybox-static coreutils curl dash diffutils dmsetup e2fsprogs findutils gcc grep gzip hostname
    iproute2 iputils-ping jq kmod libc-bin libc6-dbg lld mawk mount nfs-kernel-server nginx-light openssh-client
    openssh-server perl-base postgresql procps python3 ruby sed strace tar tzdata util-linux xz-utils
)
read -r arm64_root _ < <(cksum <<<"${arm64_packages[*]}")
arm64_root=arm64-root-$arm64_root

# use_arm64_packages DIRECTORY: makes apt see this machine's suites of Debian as an arm64 machine would.
use_arm64_packages() {
    # shellcheck disable=SC2016 # apt expands them
    use_sources "$1" arm64 "$(apt-get indextargets --format '$(REPO_URI) $(RELEASE)' 'Origin: Debian' | sort -u)"
}

# No maintainer script runs, so the links that they would make are made here.
fetch_arm64_root() {
    local directory package link
    use_arm64_packages "$1/apt"
    apt-get -qq -o APT::Sandbox::User="$(id -un)" install --download-only --no-install-recommends "${arm64_packages[@]}" >&2
    for directory in bin sbin lib; do
        mkdir -p "$1/usr/$directory"
        ln -s "usr/$directory" "$1/$directory"
    done
    for package in "$1"/apt/archives/*.deb; do
        dpkg-deb --fsys-tarfile "$package" | tar -x -C "$1" --keep-directory-symlink --exclude=./usr/share/{doc,locale,man}
    done
    rm -r "$1/apt"
    ln -s mawk "$1/usr/bin/awk"
    ln -s gcc "$1/usr/bin/cc"
    # The linker would follow an absolute link to this machine's own libraries.
    for link in "$1"/usr/lib/aarch64-linux-gnu/*.so; do
        [[ $(readlink "$link") != /* ]] || ln -sfr "$1$(readlink "$link")" "$link"
    done
}
