# shellcheck shell=bash disable=SC2016
# on: guests x86_64
# timeout: 400
# tapster runs in a privileged container of a real runtime.
# shellcheck source=testsuite/lib/containers.sh
. "$TOP/testsuite/lib/containers.sh"

make_image
for program in tapster storm stacks; do add_to_image "$(command -v $program)" /app; done
add_to_image "$(ldconfig -p | awk '/libjansson.so.4/ { print $NF; exit }')" /app
start_container crun web sleep 1000
capabilities='["CAP_SYS_ADMIN", "CAP_BPF", "CAP_PERFMON", "CAP_SYS_PTRACE", "CAP_SYS_RESOURCE", "CAP_SYSLOG", "CAP_DAC_OVERRIDE"]'
privileged=".process.capabilities = ($capabilities | {bounding: ., effective: ., permitted: .}) |
    .process.env += [\"LD_LIBRARY_PATH=/app\"] |
    .mounts += [{destination: \"/sys\", type: \"sysfs\", source: \"sysfs\"},
                {destination: \"/sys/fs/cgroup\", type: \"cgroup\", source: \"cgroup\", options: [\"rw\"]}]"

# It has its own pid and cgroup namespaces. Meanwhile a process of the host makes the same call.
cat >image/app/own <<'END'
set -e
count='global n; probe syscall.getpgid { if (pid() == target()) n++ } probe end { printdln(" ", target() > 1 && target() < 100, n) }'
tapster -e "$count" -c 'storm 1 30'
tapster -c 'sh -c "stacks deep 5; :"' -e 'global calls; probe process("stacks").function("descend") { calls++ }'

busybox mkfifo /tmp/go
sh -c 'read go </tmp/go; exec storm 1 20' &
tapster -x $! -e "$count"' probe timer.ms(20) { if (!told++) system("echo >/tmp/go") } global told
    probe syscall.exit_group { if (pid() == target()) exit() }'

busybox mkdir /sys/fs/cgroup/part
tapster --cgroup /part -e 'global calls; probe syscall.getpgid { calls[cgroup_path()]++ }' \
    -c 'sh -c "storm 1 9; echo 0 >/sys/fs/cgroup/part/cgroup.procs; storm 1 4"'
tapster --container web -e 'probe oneshot { }' || true
END
start_in_cgroup noise sh -c 'while storm 1 3; do sleep 0.2; done'
make_bundle tracer "$privileged" sh /app/own
run 0 crun run --bundle tracer tracer
assert_file stdout <<'END'
1 30
calls=5
1 20
calls["/machine/tracer/part"]=4
END
assert_match stderr "tapster sees only its own container's cgroups"

# With the host's pid namespace, it finds the other container through init. The guest's real init lacks this test's
# mounts, so a new pid namespace stands for the host.
make_bundle tracer "$privileged | .linux.namespaces -= [{type: \"pid\"}] | .linux.cgroupsPath += \"2\"" \
    tapster --container db -e 'probe thread.now { printdln(" ", pid(), ns_pid(), container_name()) }'
make_bundle db . sleep 1000
run 0 unshare --pid --fork --mount-proc sh -c 'crun run --detach --pid-file "$PWD/pid" --bundle db db && crun run --bundle tracer tracer'
assert_file stdout <<<"$(<pid) 1 db"
