# shellcheck shell=bash disable=SC2154
# The rest of a guest's life. testsuite/guest puts the variables that describe the job before this text.

# A static program in RAM starts several times faster than the host's own.
busybox=/run/bin/busybox
read -r release </proc/sys/kernel/osrelease

$busybox date -s "@${now%[.,]*}" >/dev/null
$busybox mkdir -p /dev/pts /dev/shm "/lib/modules/$release"
$busybox ln -s /proc/self/fd /dev/fd
$busybox ln -s fd/0 /dev/stdin
$busybox ln -s fd/1 /dev/stdout
$busybox ln -s fd/2 /dev/stderr
$busybox mount -t devpts devpts /dev/pts
$busybox mount --bind "$image/lib/modules/$release" "/lib/modules/$release"
$busybox mount -t 9p -o trans=virtio,msize=512000 writable "$writable"
# A guest with a /usr of its own still needs the host's copy of SystemTap's examples, which that hides.
if [[ -e /run/job/usr ]]; then
    $busybox mkdir -p /run/host /usr/share/systemtap
    $busybox mount --bind / /run/host
    $busybox mount --bind /run/host/usr/share/systemtap /usr/share/systemtap
    $busybox umount /run/host
fi
$busybox mkdir -p /boot
$busybox ln -sf "$image/boot/config-$release" /boot
if [[ $debuginfo ]]; then
    $busybox mkdir -p /usr/lib/debug/boot /usr/lib/debug/lib/modules
    $busybox ln -sf "$debuginfo/usr/lib/debug/lib/modules/$release" /usr/lib/debug/lib/modules
    $busybox ln -sf "$debuginfo/usr/lib/debug/boot/vmlinux-$release" /usr/lib/debug/boot
fi
# Opening a file for writing moves it into the overlay's RAM.
[[ -f $tapster && $tapster != "$writable"/* ]] && : >>"$tapster"

# A port can be opened only once, so the command gets pipes, which /dev/stdout can open again.
$busybox mkfifo /run/stdout /run/stderr
ports=(/dev/vport*p[12])
$busybox cat /run/stdout >"${ports[0]}" &
stdout_copier=$!
$busybox cat /run/stderr >"${ports[1]}" &
stderr_copier=$!

(cd "$directory" && exec setsid "${command[@]}") </dev/null >/run/stdout 2>/run/stderr
status=$?

# Whatever the command left running in the guest would hold the pipes open.
for process in /proc/[0-9]*; do
    case ${process#/proc/} in
    1 | "$stdout_copier" | "$stderr_copier") ;;
    *) kill -KILL "${process#/proc/}" 2>/dev/null ;;
    esac
done
wait $stdout_copier $stderr_copier
echo $status >/run/job/status
$busybox reboot -nf
