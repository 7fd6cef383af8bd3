# shellcheck shell=bash
# Source it first, and only in a guest: starts the test again in a mount namespace of its own, with cgroup v2 at its
# usual place. All cgroups, and all processes in them, go away when the test ends.

[[ $PLACE != host ]] || fail 'containers are made only in guests'
if [[ ! ${HAS_OWN_MOUNTS:-} ]]; then
    # shellcheck disable=SC2016 # the inner shell expands these
    HAS_OWN_MOUNTS=yes exec unshare --mount bash -c '. "$TOP/testsuite/lib/assert.sh"; . "$0"' "$0"
fi
cgroups=/sys/fs/cgroup
mount -t cgroup2 none $cgroups
mkdir -p /run/runc /run/crun
mount -t tmpfs none /run/runc
mount -t tmpfs none /run/crun

# remove_cgroup PATH
remove_cgroup() {
    echo 1 >"$cgroups/$1/cgroup.kill"
    wait_for grep -qx 'populated 0' "$cgroups/$1/cgroup.events"
    find "$cgroups/$1" -depth -type d -exec rmdir {} +
}

remove_cgroups() {
    local directory
    for directory in "$cgroups"/*/; do
        [[ ! -d $directory ]] || remove_cgroup "${directory#"$cgroups"/}"
    done
}
trap remove_cgroups EXIT

# `in_cgroup PATH COMMAND...` runs the command there. It is a program, so that -c can use it.
mkdir -p bin
# shellcheck disable=SC2016
printf '%s\n' '#!/bin/sh' 'echo $$ >"/sys/fs/cgroup/$1/cgroup.procs" && shift && exec "$@"' >bin/in_cgroup
chmod +x bin/in_cgroup
PATH=$PWD/bin:$PATH

# start_in_cgroup PATH COMMAND...: leaves the command running there, and sets $! to its id.
start_in_cgroup() {
    mkdir -p "$cgroups/$1"
    in_cgroup "$@" &
    disown
    wait_for grep -qx $! "$cgroups/$1/cgroup.procs"
}

# Makes ./image with busybox in it, for all containers of the test.
make_image() {
    mkdir -p image/{app,bin,dev,proc,sys,tmp}
    cp /run/bin/busybox image/bin
    ln -s busybox image/bin/sh
    ln -s busybox image/bin/sleep
}

# add_to_image PROGRAM PLACE: copies its libraries too.
add_to_image() {
    cp "$1" "image$2"
    { ldd "$1" 2>/dev/null || true; } | awk '{ for (i = 1; i <= NF; i++) if ($i ~ /^\//) print $i }' |
        xargs -r cp -L --parents -t image
}

# make_bundle NAME JQ_FILTER COMMAND...: describes a container in NAME/config.json. Its root is an overlay on ./image.
make_bundle() {
    mkdir -p "$1"/{root,upper,work}
    mountpoint -q "$1/root" || mount -t overlay -o "lowerdir=$PWD/image,upperdir=$PWD/$1/upper,workdir=$PWD/$1/work" none "$1/root"
    jq -n --arg name "$1" '{
        ociVersion: "1.0.2", root: {path: "root"},
        process: {args: $ARGS.positional, cwd: "/", env: ["PATH=/app:/bin"], user: {uid: 0, gid: 0}},
        mounts: [{destination: "/proc", type: "proc", source: "proc"}, {destination: "/dev", type: "tmpfs", source: "tmpfs"}],
        linux: {cgroupsPath: "/machine/\($name)", namespaces: [{type: ("pid", "mount", "network", "cgroup")}]}
    } | '"$2" --args -- "${@:3}" >"$1/config.json"
}

# start_container RUNTIME NAME COMMAND...: the runtime is runc or crun.
start_container() {
    make_bundle "$2" . "${@:3}"
    "$1" run --detach --bundle "$2" "$2" </dev/null >"$2/log" 2>&1 || fail "$1 failed: $(<"$2/log")"
}
