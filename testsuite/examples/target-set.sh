# shellcheck shell=bash disable=SC2016,SC2154
# on: 6.12
# timeout: 700
# Each tool covers all processes of -x, and their descendants that are older than the run.
# shellcheck source=testsuite/lib/network.sh
. "$TOP/testsuite/lib/network.sh"
# shellcheck source=testsuite/lib/nginx.sh
. "$TOP/testsuite/lib/nginx.sh"

# A comparison with target() would see one process only.
assert_equal '' "$(grep -lE '[!=]= *target\(\)|target\(\) *[!=]=' "$TOP"/examples/*/*.stp || :)"

# The opens of a running nginx are those of its workers, and not those of curl.
echo text >page
start_nginx 8475
start_tracing --example opensnoop -x "$master"
curl --noproxy '*' -s 'http://127.0.0.1:8475/page?[1-3]' >/dev/null
stop_tracing
assert_equal 3 "$(grep -cE "^ *(${workers//$'\n'/|}) nginx +[0-9]+ +\".*/page\"$" stdout)"
assert_equal 4 "$(wc -l <stdout)"

# The oldest target does nothing. The other is a shell whose child runs each command that it is sent.
mkfs.ext4 -qF /dev/vda
mkdir disk cgroups
mount /dev/vda disk
mount -t cgroup2 none cgroups
[[ $ARCH != x86_64 ]] || modprobe kvm_amd
mkfifo commands results
exec 3<>commands 4<>results
sleep 1000 3>&- 4>&- &
idler=$!
(
    (while read -r command; do
        eval "$command" >/dev/null 2>&1 </dev/null || :
        echo >results
    done) && true
) <commands 3>&- 4>&- &
shell=$!
trap 'kill $master $idler; exec 3>&-; rmdir cgroups/small; umount disk cgroups' EXIT
echo +memory >cgroups/cgroup.subtree_control
mkdir cgroups/small
echo 8M >cgroups/small/memory.max
work() { echo "$1" >&3 && read -r <&4; }
work true

# sees COMMAND REGEX TOOL [ARGUMENT...]
sees() {
    start_tracing -x "$idler,$shell" --example "${@:3}"
    work "$1"
    kill "$tracer"
    wait "$tracer"
    grep -aqE "$2" stdout || fail "$3 shows nothing that matches $2"
}
transfer='transfer 3 2 100'
sees "$transfer" '^transfer +4 +300 +2 +200$' iotop -G interval=1000
sees "$transfer" '^transfer +2 +3 +300 ' iostats
sees "$transfer" '^transfer .* 3 +300 +2 +200$' iodevstats
sees "$transfer" ' transfer +EBADF +read' errsnoop -G interval=1000
sees "$transfer" ' transfer 3 2 100$' execsnoop
sees "$transfer" '^transfer +minor ' page-faults
sees "$transfer" '^transfer +[01] ' numa-faults
sees "$transfer" '^transfer +[1-9]' anonymous-pages
# A program may never wait for a CPU after its exec, but a child that it forks always does.
sees rivals ' rivals? +[1-9]' run-queue-latency -G top=100
sees "$transfer" '^ksys_write +[1-9]' function-times 'kernel.function("ksys_write")'
sees "$transfer" '^transfer.*\$count = 100$' variable-watch 'kernel.function("vfs_write")' '$count'
sees "$transfer" 'openat\(AT_FDCWD, "/dev/zero"' strace
sees 'orders' '^price: 2 calls$' line-times 'process("orders")' price
sees 'pages file disk/data' '^writer +vda ' file-pages
sees 'pages file disk/other' '^writer +vda +200 ' writeback
sees 'sh -c "echo \$\$ >cgroups/small/cgroup.procs; exec dd if=/dev/vda of=/dev/null bs=64k skip=999 count=384"' \
    '^dd +[1-9]' reclaim
sees 'converse 4 open stream finish' ' converse +INET +STREAM ' socktop -G interval=1000
sees 'converse 6 open stream finish' ' converse +out ' tcp-connections
sees signals ' signals +SIGUSR1 +4$' signals-by-pid
sees children ' children +4 ' wait4time
sees waits ' waits +7 +6 ' timeouts -G interval=1000
sees futexes ' futexes +0x500000000 ' futex-contention
sees tiny_machine '^(CPUID|HVC64) +25 ' kvm-service-time
sees 'stacks sort 300' '^stacks;.*;spin' oncpu
sees 'stacks nap 1' '^stacks;.*nap' offcpu
sees 'ruby --disable-gems -e "nil while Process.times.utime < 0.5 + (\$from ||= Process.times.utime)"' '^<main>' ruby 997

# Tools for one program cover each process that runs it. Those for nginx and PostgreSQL have tests of their own.
mkfifo first second
: >progress
go-migrants <first >/dev/null 2>>progress 3>&- 4>&- &
pids=$!
go-migrants <second >/dev/null 2>>progress 3>&- 4>&- &
pids+=" $!"
exec 5>first 6>second
has_lines() { (($(grep -c "$1" progress) == 2)); }
wait_for has_lines ready
start_tracing -x "$pids" --example gmigrate -G top=1000
echo >&5
echo >&6
wait_for has_lines 'done'
stop_tracing
assert_equal "$pids" "$(awk 'NR > 1 { print $4 }' stdout | sort -nu | xargs)"
echo >&5
echo >&6
exec 5>&- 6>&-

mkfifo third
/usr/bin/python3 -ISc 'import os
def in_child(): pass
if os.fork() == 0:
    print("ready", flush=True)
    open("third").readline()
    in_child()
    os._exit(0)
os.wait()' >forked 3>&- 4>&- &
parent=$!
wait_for grep -q ready forked
start_tracing -x $parent --example python-calls
echo >third
wait $parent
stop_tracing
assert_match stdout '^ +1  in_child '
