# shellcheck shell=bash disable=SC2317
# Runs the tools of Debian's bpftrace packages under a staged load, and reduces their output to what two runs share.
# shellcheck source=testsuite/lib/peers.sh
. "$TOP/testsuite/lib/peers.sh"

# choose_release 0.17|newest: sets $tools to the directory of its tools, and $bpftrace to its command.
# shellcheck disable=SC2034
choose_release() {
    tools=/usr/sbin bpftrace=(/usr/bin/bpftrace)
    [[ $1 == 0.17 ]] || { tools=$peers/usr/sbin && read -ra bpftrace < <(peer_command bpftrace); }
    mountpoint -q /sys/kernel/tracing || mount -t tracefs tracefs /sys/kernel/tracing
    modprobe -a xfs raid0
}

make_array() {
    local md=/sys/block/md0/md
    echo md0 >/sys/module/md_mod/parameters/new_array
    echo none >$md/metadata_version
    echo raid0 >$md/level
    echo 65536 >$md/chunk_size
    echo 1 >$md/raid_disks
    cat /sys/block/vda/dev >$md/new_dev
    echo 0 >$md/dev-vda/slot
    echo active >$md/array_state
}

make_small_cgroup() {
    mount -t cgroup2 cgroup2 /sys/fs/cgroup
    echo +memory >/sys/fs/cgroup/cgroup.subtree_control
    mkdir /sys/fs/cgroup/small
    echo 16M >/sys/fs/cgroup/small/memory.max
}

remove_small_cgroup() { rmdir /sys/fs/cgroup/small && umount /sys/fs/cgroup; }

# set_stage TOOL: makes the devices that its load needs. clear_stage removes them.
set_stage() {
    clear_stage() { :; }
    case $1 in
    mdflush)
        make_array
        clear_stage() { echo clear >/sys/block/md0/md/array_state; }
        ;;
    oomkill)
        make_small_cgroup
        clear_stage() { remove_small_cgroup; }
        ;;
    swapin)
        make_small_cgroup
        mkswap -q /dev/vda 2>/dev/null
        swapon /dev/vda
        clear_stage() { swapoff /dev/vda && remove_small_cgroup; }
        ;;
    writeback | xfsdist)
        mkfs.xfs -qf /dev/vda
        mkdir -p disk
        mount -t xfs /dev/vda disk
        clear_stage() { umount disk; }
        ;;
    esac
}

# trace_load TOOL TRACER...: leaves what the tool prints in the files output and errors, and returns its status.
trace_load() {
    : >output
    timeout -k 5 120 "${@:2}" -q -c "/bin/bash $TOP/testsuite/lib/tool-load $1" "$tools/$1.bt" >output 2>errors
}

# The rows of these tools start with a number.
without_other_processes() { grep -aE "^[^0-9]|^$|${1:-\\b30001\\b}"; }

# The buckets of a latency are a matter of chance, and their total is not.
with_totals() {
    awk '/^[[(].*\|$/ { sub(/ *\|.*/, ""); total += $NF; next }
         total { print "total " total; total = 0 } { print } END { if (total) print "total " total }'
}

without_numbers() { sed -E 's/[0-9]+/N/g'; }

# Equal counts come in any order.
with_entries_sorted() { awk -v RS= '{ gsub(/\n/, "~"); print }' | sort | tr '~' '\n'; }

# comparable TOOL: takes times, other processes and what is left to chance out of its output.
comparable() {
    sed -E 's/[0-9]{2}:[0-9]{2}:[0-9]{2}/HH:MM:SS/; s/(:SS\.)[0-9]{6}/\1UUUUUU/; s/^HH:/00:/' | case $1 in
    bashreadline) sed -E 's/^(00:MM:SS +)[0-9]+ +/\1PID /' ;;
    biolatency*) with_totals ;;
    biosnoop) without_other_processes | sed -E 's/^[0-9]+ +/MS /; s/ +[0-9]+$/ MS/' ;;
    biostacks | xfsdist) with_totals | with_entries_sorted ;;
    # A worker may issue the request in the load's stead.
    bitesize) awk '/^@/ { next } /^\[/ { sizes[$1 $2] += $3; next } NF; END { for (s in sizes) if (sizes[s]) print s, sizes[s] }' | sort ;;
    cpuwalk | runqlat | runqlen) with_totals | without_numbers ;;
    # Whether a name is cached depends on earlier runs.
    dcsnoop) without_other_processes '30001 .* R staged-' | sed -E 's/^[0-9]+ +/MS /' | uniq ;;
    execsnoop) without_other_processes '^[^ ]+ +30001 ' | sed -E 's/^[0-9]+ +/MS /' ;;
    gethostlatency) sed -E 's/^(00:MM:SS +)[0-9]+ +(errands) +[0-9]+/\1PID \2 MS/' ;;
    loads) without_numbers | uniq ;;
    oomkill) sed -E 's/CGROUP [0-9]+/CGROUP ID/; s/(loadavg: )[0-9. /]+$/\1LOADS/' ;;
    # The load inherits descriptors from the tracer.
    opensnoop) without_other_processes '^30001 .*staged' | sed -E 's/(errands +)[0-9]+/\1FD/' ;;
    pidpersec) { grep -aoE '^Tracing.*|00:MM:SS PIDs/sec: @: [1-9]' || true; } | without_numbers | uniq ;;
    # bpftrace shows an address once the process has gone.
    ssllatency) with_totals | sed -E 's/\[(0x[0-9a-f]+|SSL_[a-z_]+)\]/[FUNCTION]/; s/(average|total)( =)? [0-9]{2,}/\1 US/g; s/\{ \.count =/count/; s/\.(average|total)/\1/g; s/ \}$//' | with_entries_sorted ;;
    sslsnoop) sed -E 's/^[0-9]+ +[0-9]+ +(errands) +[0-9]+/US TID \1 US/' ;;
    swapin) { grep -aE '^00:|30001' || true; } | sed -E 's/: [0-9]+$/: N/' | sort -u ;;
    syscount) grep -aE '^[^@]|^$|: 20000$|errands' | sed -E 's/(errands\]: 20)[0-9]{3}$/\1NNN/' ;;
    tcpdrop) awk '/^[0-9]/ { is_other = !/:4002 / } !is_other' ;;
    tcplife) sed -E 's/ [0-9]+$/ MS/' | sort ;;
    # A timer sends again, in any process, and maybe more than once.
    tcpretrans) sed -E 's/^(00:MM:SS )[0-9]+ +/\1PID /' | uniq ;;
    threadsnoop) sed -E 's/^[^ ]+ +[0-9]+ (.*errands)/TIME PID \1/; s/PID +/PID /' ;;
    vfscount) grep -aE '^[^@]|^$|vfs_(symlink|rename|unlink)\]' | sort ;;
    vfsstat) sed -E 's/: [0-9]+$/: N/' | grep -aE '^[^@]|vfs_(read|write|open)\]' | sort -u ;;
    writeback) without_other_processes ' sync ' | sed -E 's/ [0-9]+ +sync +[0-9]+\.[0-9]{3}$/ PAGES sync MS/' | uniq ;;
    tcpsynbl) cat ;;
    *) without_other_processes ;;
    esac
}

# 0.17 spaces its reports differently, and tapster follows the newest release.
as_of_release() {
    if [[ $1 == 0.17 ]]; then sed -E 's/ +$//; /^$/d; /^@: 0$/d; s/^\[([01]), [12]\) +/[\1] /; s/^(\[[01]\]) +/\1 /; s/^ {4,}/ /'; else cat; fi
}

# observe RELEASE TOOL TRACER...: prints the comparable output of one run, or fails.
observe() {
    local status=0
    set_stage "$2"
    trace_load "${@:2}" || status=$?
    clear_stage
    comparable "$2" <output | as_of_release "$1" || true
    return $status
}

# compare_tools 0.17|newest: each tool that bpftrace itself runs on this kernel must print the same under tapster.
# $ONLY_TOOLS may name some of them.
compare_tools() {
    local names tool newest same=() different=()
    choose_release "$1"
    read -ra newest < <(peer_command bpftrace)
    read -ra names <<<"${ONLY_TOOLS:-$(basename -s .bt "$tools"/*.bt | xargs)}"
    ln -s "$BUILD/tapster" bpftrace
    for tool in "${names[@]}"; do
        # Without the kernel's headers 0.17 cannot compile some of its tools, and it starts others with no probe attached.
        if ! observe "$1" "$tool" "${bpftrace[@]}" >theirs || [[ $1 == 0.17 && $tool =~ ^(bio|threadsnoop) ]]; then
            if [[ $1 != 0.17 ]] || ! observe "$1" "$tool" "${newest[@]}" >theirs; then
                echo "bpftrace does not run $tool: $(grep -am 1 ERROR errors)"
                continue
            fi
        fi
        observe "$1" "$tool" ./bpftrace >ours || cat errors >>ours
        if diff -aU1 --label "bpftrace $tool" --label "tapster $tool" theirs ours; then same+=("$tool"); else different+=("$tool"); fi
    done
    echo "${#same[@]} of ${#names[@]} print the same: ${same[*]}"
    assert_equal '' "${different[*]}"
    assert_between $((${#names[@]} / 2)) ${#names[@]} ${#same[@]}
}
