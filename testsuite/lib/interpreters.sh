# shellcheck shell=bash
# The Pythons and Rubies of Debian's other releases, unpacked in the cache. Each runs with its release's own loader.
# shellcheck source=testsuite/lib/kernels.sh
. "$TOP/testsuite/lib/kernels.sh"

# unpack_interpreters DIRECTORY SUITES PACKAGE...
unpack_interpreters() {
    local package suite mirror
    # shellcheck disable=SC2016 # apt expands it
    mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)
    use_sources "$1/apt" amd64 "$(for suite in $2; do echo "$mirror $suite"; done)"
    mkdir -p "$1/usr/lib"
    ln -s usr/lib "$1/lib"
    (cd "$1/apt" && apt-get -qq -o APT::Sandbox::User="$(id -un)" download libc6 libcrypt1 libexpat1 libgcc-s1 zlib1g "${@:3}")
    for package in "$1"/apt/*.deb; do
        dpkg-deb --fsys-tarfile "$package" | tar -x -C "$1" --keep-directory-symlink --exclude=./usr/share
    done
    rm -r "$1/apt"
}

fetch_bullseye() { unpack_interpreters "$1" bullseye {,lib}python3.9-minimal; }
fetch_forky() { unpack_interpreters "$1" 'forky experimental' {,lib}python3.15-minimal {,lib}ruby3.4 libgmp10; }

# Debian links Python into the program. This one uses the library instead, and takes over one of its variables.
fetch_trixie() {
    unpack_interpreters "$1" trixie libpython3.13{,-minimal} {,lib}ruby3.3 libgmp10
    gcc -no-pie -fno-pic -o "$1/usr/bin/python3.13" -x c - -x none "$1"/lib/*/libpython3.13.so.1 -Wl,--allow-shlib-undefined <<'END'
extern char PyCode_Type[];
int Py_BytesMain(int count, char **arguments);
int main(int count, char **arguments) { return PyCode_Type[0] + Py_BytesMain(count, arguments) - PyCode_Type[0]; }
END
}

# other_interpreter SUITE PROGRAM: prints the command that runs it.
other_interpreter() {
    local root=$cache/interpreters-$1
    cached "interpreters-$1" "fetch_$1"
    echo "$root/lib/x86_64-linux-gnu/ld-linux-x86-64.so.2 --library-path $root/lib/x86_64-linux-gnu $root/usr/bin/$2"
}

# The kernel plays no part in how versions differ, so only the host runs the others. $PYTHONS and $RUBIES may name further
# programs, for a check by hand.
has_other_interpreters() { [[ $PLACE == host && $ARCH == x86_64 ]]; }

# Each of these prints a command on each line.
pythons() {
    {
        echo /usr/bin/python3
        if has_other_interpreters; then
            other_interpreter bullseye python3.9
            other_interpreter trixie python3.13
            other_interpreter forky python3.15
        fi
        xargs -rn 1 <<<"${PYTHONS:-}"
    } | sed 's/$/ -IS -X utf8/'
}

rubies() {
    {
        echo /usr/bin/ruby
        if has_other_interpreters; then
            other_interpreter trixie ruby3.3
            other_interpreter forky ruby3.4
        fi
        xargs -rn 1 <<<"${RUBIES:-}"
    } | sed 's/$/ --disable-gems/'
}

# libraries_of COMMAND: options that make tapster read the interpreter's libraries before the run. It cannot know where
# another loader will look.
libraries_of() {
    local words library
    read -ra words <<<"$1"
    [[ ${words[1]} == --library-path ]] || return 0
    for library in "${words[2]}"/lib{c.so.6,ruby-*.so.?.?,python*.so.1}; do
        [[ ! -e $library ]] || echo "-d$library"
    done
}
