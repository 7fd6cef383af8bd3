# shellcheck shell=bash disable=SC2154 # benchmark/collect sets the variables
# What one event costs, and how many events can be printed.

declare -A work=([syscalls]=getpgid [bytes]=read [statistics]=read [latency]=getpgid [print]=getpgid [filter]=getpgid
    [uprobe]=call [stacks]=compute [iotop]=transfer [timeouts]=poll [strace]=files)
declare -A script=([iotop]=$top/examples/io/iotop.stp [timeouts]=$top/examples/profiling/timeouts.stp
    [strace]=$top/examples/process/strace.stp)

# trace TOOL JOB COMMAND
trace() {
    local options=()
    [[ $2 == iotop || $2 == timeouts ]] && options=(-G interval=1000)
    case $1 in
    none) sh -c "$3; true" ;;
    tapster) ./tapster "${script[$2]:-$here/jobs/$2.stp}" "${options[@]}" -c "$3" ;;
    translated) ./tapster "$here/jobs/$2.bt" -c "$3" ;;
    bpftrace) "${bpftrace[@]}" "$here/jobs/$2.bt" -c "$3" ;;
    c) eval "./handwritten handwritten.bpf.o $2 $3" ;;
    floor) eval "./handwritten floor.bpf.o $2 $3" ;;
    lossless) eval "./handwritten floor.bpf.o lossless_$2 $3" ;;
    stap) staprun "stap_$2.ko" -c "$3" ;;
    esac
}

# Each reads a tracer's output, in any of the tools' forms.
answer_sum() { awk '/measured/ { print $NF; exit }'; }
answer_syscalls() { answer_sum; }
answer_bytes() { answer_sum; }
answer_statistics() { awk '/measured/ { sub(/ *}$/, ""); print $NF; exit }'; }
answer_uprobe() { answer_sum; }
answer_latency() { awk '/\|/ && !/value/ { sub(/\|[@ ]*\|/, ""); sum += $NF } /^@buckets/ { sum += $NF } END { print sum }'; }
answer_print() { grep -c '^measured [0-9]'; }
answer_filter() { awk '/calls|buckets/ { sum += $NF } END { print sum + 0 }'; }
answer_stacks() { awk '/^samples:|\]: [0-9]+$/ { sum += $NF } END { print sum }'; }
answer_iotop() { awk '$1 == "measured" { print $3 + $5 } /^@traffic\[measured/ { print $NF }'; }
answer_timeouts() { answer_sum; }
answer_strace() { grep -cE 'read\(.*, 77\) += 77|openat\(.*"/dev/zero".* = [0-9]'; }

event_cost() {
    local job=$1 tool base answer count=$events
    # As large a buffer as the others have, or it would lose events.
    local -x BPFTRACE_PERF_RB_PAGES=8192
    rm -f cost
    trace none "$job" "./load ${work[$job]} $events"
    base=$(<cost)
    for tool in "${tools[@]}"; do
        [[ $tool == stap && ! -e stap_$job.ko ]] && continue
        [[ $tool == lossless && ($place != newest || $job == uprobe || $job == stacks) ]] && continue
        rm -f cost
        trace "$tool" "$job" "./load ${work[$job]} $events" >output 2>errors || cat errors >&2
        [[ -s cost ]] || continue
        answer=$("answer_$job" <output)
        # An empty program counts no samples, so they are derived from the time and the rate of 10,000 a second.
        [[ $job == stacks ]] && count=${answer:-$(($(<cost) / 100000))}
        echo "cost:$job $tool $((($(<cost) - base) / count))"
        [[ $tool == floor || $tool == lossless ]] || echo "answer:$job $tool ${answer:-none}"
    done
}

# Prints the least processor time of a few runs, and leaves the answer of each in the file "answers".
contended_time() {
    local tool=$1 job=$2 count=$3 runs=5
    rm -f cost answers
    while ((runs--)); do
        trace "$tool" "$job" "./load contended $count" >output 2>errors || cat errors >&2
        answer_latency <output >>answers
    done
    sort -n cost | head -n 1
}

row_contended() {
    local job=latency count=$((5 * events)) tool base spent total
    [[ $place == host ]] && job=confined-latency
    total=$((count * $(nproc)))
    base=$(contended_time none "$job" "$count")
    echo "answer:contended load $total"
    for tool in tapster bpftrace; do
        uses "$tool" || continue
        spent=$(contended_time "$tool" "$job" "$count")
        [[ $spent ]] && echo "contended:$(nproc) $tool $(((spent - base) / total))"
        sort -u answers | awk -v tool="$tool" '{ print "answer:contended", tool, NF ? $1 : "none" }'
    done
}

# The highest rate up to which every event was printed.
row_rate() {
    local tool rates=(25000 50000 100000 150000 200000 300000 500000 700000 1000000 2000000)
    for tool in tapster bpftrace; do
        uses "$tool" || continue
        rm -f cost
        trace "$tool" print "./load rates $((2 * events)) ${rates[*]}" 2>/dev/null >output
        echo "rate $tool $(awk 'NR == FNR { printed[$1]++; next } printed[$1] != $2 { exit } $3 > best { best = $3 }
            END { print best + 0 }' output cost)"
    done
}

# A call of getpgid has the stacks printed while the process lives, as bpftrace needs. A whole stack has 12 frames or more.
row_user_stacks() {
    local tool base sampling naming
    rm -f cost
    ./load descend "$events"
    base=$(<cost)
    for tool in tapster bpftrace; do
        uses "$tool" || continue
        # The first run brings the files into memory.
        trace "$tool" user-stacks './load descend 100 getpgid 1' &>/dev/null
        rm -f cost
        trace "$tool" user-stacks "./load descend $events getpgid 1" >output 2>errors || cat errors >&2
        { read -r sampling && read -r naming; } <cost || continue
        awk -v tool="$tool" -v added=$((sampling - base)) -v naming="$naming" '
            /^ +(0x|[a-z_]+\+)/ { frames++ }
            /[ :]main\+/ { has_names = 1 }
            /^samples:|\]: [0-9]+$/ { samples += $NF; whole += (frames >= 12) * $NF; stacks++; frames = 0 }
            END {
                printf "user-stacks:sample %s %d\nuser-stacks:whole %s %.1f\n", tool, added / samples, tool, 100 * whole / samples
                print "user-stacks:naming", tool, has_names ? int(naming / stacks) : "unnamed"
            }' output
    done
}

# Threads share one CPU with a real-time thread that preempts them. Prints how many of 100,000 calls each tool missed.
row_preempted() {
    local tool calls counted
    for tool in tapster bpftrace; do
        uses "$tool" || continue
        trace "$tool" preempted "./preempted 4 $events 200" >output 2>errors || cat errors >&2
        calls=$(grep -E '^[0-9]+$' output)
        counted=$(awk '/calls/ { print $NF }' output)
        echo "preempted $tool $((100000 * (calls - counted) / calls))"
    done
}
