# shellcheck shell=bash disable=SC2016
# on: 6.12
# timeout: 400
# --container finds a container by the cgroups and the state files of each runtime, and says what is wrong with a name.
# shellcheck source=testsuite/lib/containers.sh
. "$TOP/testsuite/lib/containers.sh"

for directory in /var/lib/docker /var/lib/containers /etc/docker /run/containerd; do
    mkdir -p $directory
    mount -t tmpfs none $directory
done
id() { printf '%s%062d' "$1" 7; }
write() { mkdir -p "${1%/*}" && cat >"$1"; }
declare -A paths=(
    [docker]=/system.slice/docker-$(id a1).scope
    [plain]=/docker/$(id a2)
    [podman]=/machine.slice/libpod-$(id b1).scope
    [conmon]=/machine.slice/libpod-conmon-$(id b1).scope
    [crio]=/kubepods.slice/kubepods-pod1_2.slice/crio-$(id c1).scope
    [app]=/kubepods.slice/kubepods-pod3_4.slice/cri-containerd-$(id d1).scope
    [proxy]=/kubepods/burstable/pod3-4/$(id d2)
    [ctr]=/default/redis
    [unit]=/system.slice/nginx.service
)
for name in "${!paths[@]}"; do
    start_in_cgroup "${paths[$name]}/container" sleep 1000
done
echo '{"data-root": "/var/lib/docker/moved"}' >/etc/docker/daemon.json
for entry in a1:web a2:worker a3:stopped; do
    write "/var/lib/docker/moved/containers/$(id "${entry%:*}")/config.v2.json" <<<'{"Name": "/'"${entry#*:}"'"}'
done
write "/var/lib/docker/moved/containers/$(id a4)/config.v2.json" <<<'{"Name": "/half'
write /var/lib/containers/storage/overlay-containers/containers.json <<END
[{"id": "$(id b1)", "names": ["cache"]}, {"id": "$(id b2)"}, 5,
 {"id": "$(id c1)", "names": ["k8s_app_shop-5d9_staging_1-2_0"]}]
END
mkfifo /var/lib/containers/storage/overlay-containers/volatile-containers.json
tasks=/run/containerd/io.containerd.runtime.v2.task
for entry in d1:app d2:proxy; do
    write "$tasks/k8s.io/$(id "${entry%:*}")/config.json" <<END
{"annotations": {"io.kubernetes.cri.sandbox-namespace": "live", "io.kubernetes.cri.sandbox-name": "shop-7f4",
                 "io.kubernetes.cri.container-name": "${entry#*:}"}, "process": {"rlimits": [{"hard": 18446744073709551615}]}}
END
done
write $tasks/default/redis/config.json <<<'{"linux": {"cgroupsPath": "/default/redis"}}'

for entry in web:docker "$(id a2)":plain a2:plain cache:podman shop-5d9:crio live/shop-7f4/app:app shop-7f4/proxy:proxy \
    redis:ctr nginx:unit; do
    run 0 tapster --container "${entry%:*}" -e 'probe oneshot { println(target_cgroup()) }'
    assert_file stdout < <(stat -c %i "$cgroups${paths[${entry#*:}]}")
done

run 0 tapster -e 'probe thread.now { if (execname() == "sleep") printdln(",", cgroup_path(), container_id(), container_name()) }'
for entry in docker:a1:web plain:a2:worker podman:b1:cache conmon:: crio:c1:staging/shop-5d9/app app:d1:live/shop-7f4/app \
    ctr::redis unit::; do
    IFS=: read -r name start shown <<<"$entry"
    assert_match stdout "^${paths[$name]}/container,${start:+$(id "$start")},$shown\$"
done

# The same functions in the kernel, for a container that starts during the run.
late=/docker/$(id e1)
run 0 tapster -c "sh -c 'mkdir $cgroups$late; in_cgroup $late storm 1 1; in_cgroup ${paths[docker]} storm 1 1'" \
    -e 'probe syscall.getpgid { printdln(",", cgroup_path(), container_id(), container_name()) }'
assert_file stdout <<END
$late,$(id e1),e10000000000
${paths[docker]},$(id a1),web
END

refused() { run 1 tapster -e 'probe oneshot { }' "$@"; }
refused --container app
assert_file stderr <<END
tapster: error: --container app: 2 containers match; give a longer name or id, or --cgroup
$(grep -e "^note: live/shop-7f4/app is the cgroup ${paths[app]}\$" -e "^note: staging/shop-5d9/app is the cgroup ${paths[crio]}\$" stderr)
END
refused --container wbe
assert_match stderr 'no container or systemd unit has that name or id'
assert_match stderr 'did you mean web\?'
assert_match stderr "cache is the cgroup ${paths[podman]}\$"
refused --container stopped
assert_match stderr 'it is not running'
refused --cgroup /system.slice/nginx.servic
assert_match stderr 'did you mean /system.slice/nginx.service\?'
refused --cgroup /tmp
assert_match stderr 'there is no such cgroup'
refused --cgroup / --container web
refused --container ''
refused --target-namespaces 999999
assert_match stderr 'there is no such process'
refused --sysroot /nowhere
assert_match stderr 'cannot use /nowhere as the root directory'

# Ids as a user namespace sees them.
start_in_cgroup mapped unshare --user sleep 1000
wait_for grep -qx sleep /proc/$!/comm
echo '1000 0 1' >/proc/$!/uid_map
echo '5 70 2' >/proc/$!/gid_map
run 0 tapster --target-namespaces $! -x $! -e 'probe thread.now { printdln(" ", uid(), ns_uid(), ns_euid(), ns_gid(), ns_pid()) }'
assert_file stdout <<<"0 1000 1000 65534 $!"

# With --remote, the name is looked up on the other host. This stand-in for ssh runs the command here.
printf '%s\n' '#!/bin/bash' 'mount -t cgroup2 none /sys/fs/cgroup && exec sh -c "${@: -1}"' >bin/ssh
chmod +x bin/ssh
run 0 unshare --mount sh -c 'umount /sys/fs/cgroup && exec "$@"' - tapster --remote far --container web \
    -c "sh -c 'storm 1 9; in_cgroup ${paths[docker]} storm 1 4'" -e 'global calls; probe syscall.getpgid { calls++ }'
assert_match stdout 'calls=4$'

# A host with only cgroup v1.
run 1 unshare --mount --pid --fork --mount-proc sh -c 'umount /sys/fs/cgroup &&
    mount -t cgroup -o none,name=old none /sys/fs/cgroup && tapster --container web -e "probe oneshot { }"'
assert_match stderr 'this host has only cgroup v1'
