# shellcheck shell=bash disable=SC2016
# timeout: 900
# Every tool loads and runs with JSON output and metrics, while it is confined to a cgroup.

mkdir cgroups
mount -t cgroup2 none cgroups
echo +io +memory >cgroups/cgroup.subtree_control
mkdir cgroups/tools
trap 'rmdir cgroups/tools; echo -io >cgroups/cgroup.subtree_control; umount cgroups' EXIT

declare -A arguments=([function-times]='kernel.function("ksys_write")' [variable-watch]='kernel.function("vfs_write") $count')
for file in "$TOP"/examples/*/*.stp; do
    name=$(basename "$file" .stp)
    # These need a certain program, module or debuginfo.
    [[ $file != */@(languages|servers|virtualization)/* && $name != @(line-times|ruby) ]] || continue
    # It needs the kernel's variables, which this kernel does not list in /proc/kallsyms.
    [[ $name != numa-faults || "$ARCH $PLACE" != 'arm64 6.1' ]] || continue
    read -ra words <<<"${arguments[$name]:-}"
    run 0 tapster "${PATIENT[@]}" --format=json --metrics 0 --cgroup "$PWD/cgroups/tools" -o "$name.json" --example "$name" "${words[@]}" \
        -c 'sh -c "echo \$\$ >cgroups/tools/cgroup.procs; exec transfer 3 2 100"'
done
python3 -IS - ./*.json <<'END'
import json, sys
rows = {}
for path in sys.argv[1:]:
    records = [json.loads(line) for line in open(path)]
    assert records[-1]["type"] == "losses", path
    rows[path] = [record["fields"] for record in records if record["type"] == "row"]
assert any(row["program"] == "transfer" and 200 in row.values() for row in rows["./iotop.json"]), rows["./iotop.json"]
assert any(row["program"] == "transfer" and row["path"] == "/dev/zero" for row in rows["./opensnoop.json"])
END
