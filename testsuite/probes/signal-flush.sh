# shellcheck shell=bash
# The variables of signal.flush. Few kernel threads take signals; that of a RAID array does, and drops them.

modprobe raid1
echo md0 >/sys/module/md_mod/parameters/new_array
array=/sys/block/md0/md
trap 'echo clear >$array/array_state' EXIT
for setting in metadata_version=none level=raid1 raid_disks=2 "new_dev=$(</sys/block/vda/dev)" dev-vda/slot=0 \
    component_size=1024 array_state=active; do
    echo "${setting#*=}" >"$array/${setting%=*}"
done
thread=$(grep -lsx md0_raid1 /proc/[0-9]*/comm | cut -d / -f 3) || true

run 0 tapster -c "sh -c 'kill -KILL $thread; exec sleep 30'" -e '
  probe signal.flush {
    printdln(" ", name, sig_pid, pid_name, task == task_current())
    exit()
  }'
assert_file stdout <<<"flush $thread md0_raid1 1"
