# shellcheck shell=bash disable=SC2154 # benchmark/collect sets the variables
# By the clock: the time up to a tracer's first event, and from Ctrl-C to the prompt.

# time_start ROW TOOL HOLD_MS COMMAND...: reports the fastest of up to five runs. A third or later run starts only
# within the first twenty seconds, and a second within a minute, as filling the caches matters little to a longer run.
time_start() {
    local run start=$SECONDS
    uses "$2" || return
    for ((run = 1; run <= 5 && SECONDS - start < (run == 2 ? 60 : 20); run++)); do
        ./stopwatch "${@:3}" 2>errors || cat errors >&2
    done | awk -v row="$1" -v tool="$2" '!best || $1 + $2 < best { best = $1 + $2; first = $1; stop = $2 }
        END { if (best) printf "%s:first %s %.0f\n%s:stop %s %.0f\n", row, tool, first, row, tool, stop }'
}

# time_counting ROW OUR_POINTS THEIR_POINTS: each tool counts hits by program, and prints those of the stopwatch.
time_counting() {
    time_start "$1" tapster 0 ./tapster -e "global n; probe $2"' { n[execname()]++; if (execname() == "measured") println("hit") }'
    BPFTRACE_MAX_PROBES=4096 BPFTRACE_MAX_BPF_PROGS=4096 time_start "$1" bpftrace 0 "${bpftrace[@]}" -e \
        "$3"' { @n[comm] = count(); if (comm == "measured") { printf("hit\n"); } }'
}

# time_one_liner NAME OUR_POINTS THEIR_POINTS
time_one_liner() {
    time_counting "start:$1" "$2" "$3"
    time_start "start:$1" floor 0 ./handwritten floor.bpf.o "start_${1%,*}"
}

row_start_tracepoint() { time_one_liner tracepoint 'kernel.trace("sched_switch")' tracepoint:sched:sched_switch; }
row_start_function() { time_one_liner function 'kernel.function("vfs_read")' kprobe:vfs_read; }
row_start_syscalls() { time_one_liner syscalls 'syscall.*' 'tracepoint:syscalls:sys_enter_*'; }

# With the library's debuginfo, which a production host lacks, tapster also searches for inlined copies of the function.
row_start_libc() {
    local points=('process("libc").function("getppid")' uprobe:/usr/lib/x86_64-linux-gnu/libc.so.6:getppid)
    time_one_liner libc,debuginfo "${points[@]}"
    mount -t tmpfs none /usr/lib/debug
    time_one_liner libc "${points[@]}"
    umount /usr/lib/debug
}

# Ceph's crushtool computes in a C++ library with 95 MB of compressed DWARF. Each tool samples it for a second, and
# then names the stacks.
row_start_profile() {
    local program
    ./crushtool -o crush-map --build --num_osds 320 host straw2 4 root straw2 0 >/dev/null
    ./crushtool -i crush-map --test --num-rep 3 --min-x 0 --max-x 2000000000 --show-statistics >/dev/null &
    program=$!
    sleep 5
    time_start start:profile tapster 1000 ./tapster -x "$program" -e 'global n
        probe timer.profile.freq.hz(499) { if (pid() == target()) { n[ubacktrace()]++; println("hit") } }
        probe end { foreach (stack in n+) { print_ustack(stack); println(n[stack]) } }'
    time_start start:profile bpftrace 1000 "${bpftrace[@]}" -e \
        "profile:hz:499 /pid == $program/"' { @n[ustack] = count(); printf("hit\n"); }'
    time_start start:profile floor 1000 ./handwritten floor.bpf.o start_profile
    kill "$program"
}

row_wide_kernel() {
    local prefix prefixes=(tcp udp inet ip sock sk) ours='' theirs=''
    for prefix in "${prefixes[@]}"; do
        ours+="${ours:+, }kernel.function(\"${prefix}_*\")"
        theirs+="${theirs:+, }kprobe:${prefix}_*"
    done
    echo "wide:kernel:count load $(./tapster -l "$ours" | wc -l)"
    time_counting wide:kernel "$ours" "$theirs"
}

row_wide_user() {
    echo 'wide:user:count load 1000'
    time_counting wide:user 'process("./stopwatch").function("spare_*")' 'uprobe:./stopwatch:spare_*'
}
