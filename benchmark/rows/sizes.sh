# shellcheck shell=bash disable=SC2154 # benchmark/collect sets the variables
# The cost of compiling, the memory of a run, and how both grow.

# least FIELD COMMAND...: of measure's fields. The first run fills the caches.
least() {
    local runs=2
    [[ $place == host ]] && runs=10
    while ((runs--)); do ./measure "${@:2}" 2>/dev/null; done | sort -nk "$1" | awk -v field="$1" 'NR == 1 { print $field }'
}

# Under an instruction clock, idle time is arbitrary and processor time is not.
time_field=2
[[ $place == host ]] && time_field=1

one_liner='global n; probe vfs.read { n[execname()]++ }'
their_one_liner='kprobe:vfs_read { @[comm] = count(); }'
if [[ $place == host ]]; then
    one_liner='global n; probe process("./load").function("serve") { n[execname()]++ }'
    their_one_liner='uprobe:./load:serve /pid == cpid/ { @[comm] = count(); }'
fi

row_compile() {
    local example name arguments
    modprobe kvm_amd
    uses bpftrace && echo "compile bpftrace $(least "$time_field" "${bpftrace[@]}" -e 'BEGIN { exit(); }')"
    uses tapster || return
    for example in "$top"/examples/*/*.stp; do
        name=${example##*/}
        arguments=()
        [[ $name == function-times.stp ]] && arguments=('kernel.function("vfs_*")')
        # Those that need DWARF or a running program fail, and print no figure.
        echo "compile:${name%.stp} tapster $(least "$time_field" ./tapster -p4 "$example" "${arguments[@]}")"
    done
}

# The command reads what its parent's maps lock; a mapped page may so be counted twice.
row_memory() {
    local tool peak
    cat >maps <<'END'
#!/bin/sh
cat /proc/$PPID/fdinfo/* | awk '/^map_type/ { is_map = 1 } /^pos/ { is_map = 0 } is_map && /^memlock/ { locked = $2 }
    /^map_type/ { is_ring = $2 == 27 } is_map && /^max_entries/ { entries = $2 }
    is_map && /^frozen/ { sum += is_ring ? entries : locked } END { print int(sum / 1024) }' >locked
END
    chmod +x maps
    for tool in tapster bpftrace; do
        uses "$tool" || continue
        if [[ $tool == tapster ]]; then
            peak=$(least 3 ./tapster -e "$one_liner" -c '/bin/sh ./maps')
        else
            peak=$(least 3 "${bpftrace[@]}" -e "$their_one_liner" -c '/bin/sh ./maps')
        fi
        echo "memory $tool $((peak + $(<locked)))"
    done
}

# scaled WHAT SIZE: prints a script.
scaled() {
    local i
    case $1 in
    keys) echo "global a[$2]; probe begin { for (i = 0; i < $2; i++) a[i] = i; foreach (k in a-) s += k; println(s); exit() }" ;;
    lines)
        echo 'global a; probe kernel.trace("sched_process_exit") { if (pid() != target()) next; x = tid()'
        for ((i = 0; i < $2; i++)); do echo "if (x & $i) a[$i % 50] += x"; done
        echo '}'
        ;;
    sites)
        awk '$2 == "T" && $3 ~ /^__ia32_(compat_)?sys_/ && n++ < '"$2"' { list = list (list ? ", " : "") "kprobe.function(\"" $3 "\")?" }
            END { print "global n; probe " list " { n++ }" }' /proc/kallsyms
        ;;
    esac
}

row_scale() {
    local case what size
    uses tapster || return
    for case in keys:20000 lines:100 sites:30; do
        what=${case%:*}
        for size in "${case#*:}" "${case#*:}0"; do
            scaled "$what" "$size" >scaled.stp
            ./measure ./tapster -DMAXACTION=1000000 scaled.stp -c /bin/true 2>/dev/null |
                awk -v row="scale:$what" -v size="$size" '{ print row ":time", size, $2; print row ":memory", size, $3 }'
        done
    done
}

row_growth() {
    local size peak
    uses tapster || return
    # This brings the libraries into memory, so that the smaller size is not charged for them.
    ./tapster "$here/jobs/growth.stp" -c './load keys 1' >/dev/null
    for size in 100000 1000000; do
        rm -f counted
        peak=$(peak_memory timed ./measure ./tapster "${limits[@]}" -DMAXACTION_INTERRUPTIBLE=$((2 * size)) \
            "$here/jobs/growth.stp" -o counted -c "./load keys $size")
        echo "answer:growth-to-$size load $size"
        echo "answer:growth-to-$size tapster $(awk '{ keys = $1 } END { print keys + 0 }' counted)"
        awk -v size="$size" -v peak="$peak" '{ print "scale:growth:time", size, $2; print "scale:growth:memory", size, peak }' timed
    done
}

# benchmark/run asks for this row in two guests, which differ only in their possible CPUs.
row_possible() {
    local example possible command
    uses tapster || return
    possible=$(</sys/devices/system/cpu/possible)
    for example in io/iotop profiling/oncpu; do
        command=(./tapster "$top/examples/$example.stp" -c "dd if=/dev/zero of=/dev/null bs=64 count=$events status=none")
        # The first run brings the files into memory, so that the second is not charged for them.
        "${command[@]}" >/dev/null
        echo "possible:${example#*/} $((${possible#*-} + 1)) $(peak_memory output "${command[@]}")"
    done
}
