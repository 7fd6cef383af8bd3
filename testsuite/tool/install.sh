# shellcheck shell=bash
# A clone, its tarball and its Debian package each build, and run iotop from outside any source tree.
# on: host
# timeout: 1100
# shellcheck disable=SC2016

# The three builds share their objects.
export PATH=/usr/lib/ccache:$PATH CCACHE_DIR=$PWD/ccache CCACHE_BASEDIR=$PWD CCACHE_NOHASHDIR=1
export MAKEFLAGS=-sj2 CFLAGS=-O0
quietly() { "$@" >log 2>&1 || { tail -n 30 log >&2 && fail "failed: $*"; }; }
runs_iotop() {
    run 0 "$1" --example iotop -c 'dd if=/dev/zero of=/dev/null bs=1000 count=77 status=none'
    assert_match stdout '^dd .* 77 +77000$'
}

# What is tested is the tree as it is, committed or not.
mkdir origin
git -c safe.directory="$TOP" -C "$TOP" ls-files -zco --exclude-standard | tar -C "$TOP" --null --ignore-failed-read -cT - | tar -C origin -x
git -C origin init -q && git -C origin add -A
git -C origin -c user.name=test -c user.email=test@example.org commit -qm tree

git clone -q "file://$PWD/origin" clone
quietly sh -c 'cd clone && autoreconf -i && ./configure --prefix="$0" && make install' "$PWD/prefix"
quietly make -C clone distcheck
tar -xf clone/tapster-*.tar.gz
diff <(git -C origin ls-files | grep -v '^\.git\|^\.ci/') <(git -C origin ls-files | grep -v '^\.git\|^\.ci/' | (cd tapster-*/ && xargs ls -U))
rm -rf clone origin
runs_iotop prefix/bin/tapster

export DEB_BUILD_OPTIONS='parallel=2 nostrip' DEB_CFLAGS_SET=-O0 DEB_CPPFLAGS_SET=
quietly sh -c 'cd tapster-*/ && dpkg-buildpackage -b -uc'
rm -rf tapster-*/
dpkg -x tapster_*.deb root
runs_iotop root/usr/bin/tapster
assert_equal "$(root/usr/bin/tapster -V | head -n 1)" "tapster $(dpkg -f tapster_*.deb Version)"
assert_match <(dpkg -f tapster_*.deb Depends) 'libbpf1.*libmicrohttpd12|libmicrohttpd12.*libbpf1'
cmp "$TOP/examples/io/iotop.stp" root/usr/share/doc/tapster/examples/io/iotop.stp

export MANPATH=$PWD/root/usr/share/man MANWIDTH=120
run 0 man --warnings tapster
assert_empty stderr
assert_match stdout 'tapster - run SystemTap scripts on BPF'
assert_match stdout '--dump-functions'
grep -oE 'tapster-[a-z-]+\(7\)' stdout | sort -u | while read -r page; do
    man -w "$page" >/dev/null
done

# shellcheck source=runtime/cli/bash/tapster
. root/usr/share/bash-completion/completions/tapster
completes() {
    _tapster tapster "$2" "$1" || true
    assert_equal "$3" "${COMPREPLY[*]}"
}
completes tapster --dump-f --dump-functions
completes --example ioto iotop
completes -L "'input.c" input.char
completes -D MAXMAP MAXMAPENTRIES=
completes tapster scr ''
