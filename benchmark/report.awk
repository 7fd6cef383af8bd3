# Turns the lines of benchmark/collect into tables. Exits with 1 if the tools gave different answers, or one that the workload contradicts.

function verdict(holds) { return holds ? "yes" : "NO" }
function ratio(a, b) { return b > 0 && a != "" ? sprintf("%.2f", a / b) : "-" }
function cell(row, tool) { return (row, tool) in value ? value[row, tool] : "-" }

function compare(title, ours, theirs, unit, goal, is_least) {
    if (ours == "" || theirs == "")
        return
    printf "| %s | %.1f | %.1f | %s | %s %s | %s |\n", title, ours / unit, theirs / unit, ratio(ours, theirs),
        is_least ? "at least" : "at most", goal, verdict(is_least ? ours >= goal * theirs : ours <= goal * theirs)
}

function whole_run(row, tool) { return value[row ":first", tool] + value[row ":stop", tool] }
function times(row, tool) {
    return whole_run(row, tool) ? sprintf("%.0f + %.0f", value[row ":first", tool] / 1e6, value[row ":stop", tool] / 1e6) : "-"
}

# A row also meets its goal if it is within 1.2 of its floor.
function judge(ours, most, floor) { return !ours ? "NO" : !most ? "-" : ours <= most ? "yes" : ours <= 1.2 * floor ? "floor" : "NO" }

function print_starts(    i, row, ours, theirs, floor, is_wide) {
    print "\n| To the first event + from Ctrl-C, ms | tapster | bpftrace | Floor | To bpftrace | Goal | To floor | Met |\n|---|--:|--:|--:|--:|--:|--:|---|"
    for (i = 1; i <= start_count; i++) {
        row = starts[i]
        ours = whole_run(row, "tapster"); theirs = whole_run(row, "bpftrace"); floor = whole_run(row, "floor")
        is_wide = row ~ /^wide/
        printf "| %s%s | %s | %s | %s | %s | %s | %s | %s |\n", is_wide ? value[row ":count", "load"] " functions, " : "", substr(row, index(row, ":") + 1),
            times(row, "tapster"), times(row, "bpftrace"), times(row, "floor"), ratio(ours, theirs), is_wide ? 1 : 0.1, ratio(ours, floor),
            judge(ours, (is_wide ? 1 : 0.1) * theirs, floor)
    }
}

function print_events(    i, row, ours, theirs, c, floor, logs, compared) {
    print "\n| Instructions for an event | tapster | bpftrace | C | Floor | To bpftrace | At most 0.8 | To C | At most 1 |\n|---|--:|--:|--:|--:|--:|---|--:|---|"
    for (i = 1; i <= job_count; i++) {
        row = "cost:" jobs[i]
        ours = value[row, "tapster"]; theirs = value[row, "bpftrace"]; c = value[row, "c"]; floor = value[row, "floor"]
        printf "| %s%s | %s | %s | %s | %s | %s | %s | %s | %s |\n", jobs[i], (row, "stap") in value ? " (SystemTap: " value[row, "stap"] ")" : "",
            ours, theirs, c, floor ((row, "lossless") in value ? " (" value[row, "lossless"] ")" : ""), ratio(ours, theirs), judge(ours, 0.8 * theirs, floor), ratio(ours, c), judge(ours, c, floor)
        if (ours > 0 && theirs > 0) {
            logs += log(ours / theirs)
            compared++
        }
    }
    if (compared > 1)
        printf "| Geometric mean (goal: at most 0.4) | | | | | %.2f | %s | | |\n", exp(logs / compared), verdict(exp(logs / compared) <= 0.4)
}

# The last three jobs are bundled tools, which use other probes than bpftrace's text for them.
function print_translated(    i, row) {
    print "\n| Instructions for an event | bpftrace's text in tapster | To bpftrace | To tapster's own text | At most 1.1 |\n|---|--:|--:|--:|---|"
    for (i = 1; i <= job_count; i++) {
        row = "cost:" jobs[i]
        printf "| %s | %s | %s | %s | %s |\n", jobs[i], cell(row, "translated"), ratio(value[row, "translated"], value[row, "bpftrace"]),
            ratio(value[row, "translated"], value[row, "tapster"]), jobs[i] ~ /^(iotop|timeouts|strace)$/ ? "-" : judge(value[row, "translated"], 1.1 * value[row, "tapster"], 0)
    }
}

function print_user_stacks(    i, tools) {
    print "\n| User stacks without frame pointers | Instructions for a sample | Whole, % | Instructions to name a stack |\n|---|--:|--:|--:|"
    for (i = 1; i <= split("tapster bpftrace", tools); i++)
        printf "| %s | %s | %s | %s |\n", tools[i], cell("user-stacks:sample", tools[i]), cell("user-stacks:whole", tools[i]), cell("user-stacks:naming", tools[i])
}

function added(cost, alone) { return cost ? sprintf("%.1f%%", 100 * (cost / alone - 1)) : "-" }

function print_servers(    i, row, name, alone, peer) {
    print "\n| Instructions added to a request | Tool | tapster | Peer | | No more |\n|---|---|--:|--:|---|---|"
    for (i = 1; i <= load_count; i++) {
        row = loads[i]
        split(row, name, ":")
        alone = value["server:" name[2], "none"]
        peer = (row, "bcc") in value ? "bcc" : "bpftrace"
        printf "| %s (%d alone) | %s | %s | %s | %s | %s |\n", name[2], alone, name[3], added(value[row, "tapster"], alone), added(value[row, peer], alone),
            peer, verdict(value[row, "tapster"] && value[row, "tapster"] <= value[row, peer])
    }
}

NF == 3 {
    value[$1, $2] = $3
    split($1, part, ":")
    if (part[1] == "cost" && !($1 in listed))
        jobs[++job_count] = part[2]
    if (part[1] ~ /^(start|wide)$/ && part[3] == "first" && !($1 in listed))
        starts[++start_count] = part[1] ":" part[2]
    if (part[1] == "server" && part[3] && !($1 in listed))
        loads[++load_count] = $1
    if (part[1] == "compile" && $2 == "tapster" && $3 > slowest) {
        slowest = $3
        slowest_name = part[2]
    }
    if (part[1] == "scale" && $1 in listed)
        scales = scales sprintf("| %s, %s | %d | %s | %s |\n", part[2], part[3], $2, ratio($3, smaller[$1]),
                                verdict($3 <= 12 * smaller[$1]))
    if (part[1] == "contended")
        contending_cpus = part[2]
    if (part[1] == "possible" && $1 in listed)
        possibles = possibles sprintf("| %s | %.1f | %.1f | %s | %s |\n", part[2], smaller[$1] / 1024, $3 / 1024,
                                      ratio($3, smaller[$1]), verdict($3 <= 2 * smaller[$1]))
    if (part[1] == "triage" && $1 in listed)
        triages = triages sprintf("| %s | %d | %d | %.1f%% | %s |\n", part[2], smaller[$1], $3, 100 * ($3 / smaller[$1] - 1),
                                  verdict($3 < 1.03 * smaller[$1]))
    # Samples are taken by the clock, so their counts only have to be near.
    if (part[1] == "answer" && $1 in listed && (part[2] == "stacks" ? $3 < 0.8 * smaller[$1] || $3 > 1.25 * smaller[$1] : $3 != smaller[$1])) {
        printf "%s: %s answered %s, and the workload or another tool %s\n", part[2], $2, $3, smaller[$1] >"/dev/stderr"
        disagree = 1
    }
    if (!($1 in listed))
        smaller[$1] = $3
    listed[$1]
}

END {
    print "| Measure | tapster | bpftrace | Ratio | Goal | Met |\n|---|--:|--:|--:|---|---|"
    compare("Slowest example to compile (" slowest_name ") beside an empty BEGIN, ms", slowest, value["compile", "bpftrace"], 1e6, 1)
    compare("Peak memory of a one-liner, MiB", value["memory", "tapster"], value["memory", "bpftrace"], 1024, 0.2)
    compare("Events printed with none lost, thousands a second", value["rate", "tapster"], value["rate", "bpftrace"], 1000, 3, 1)
    row = "contended:" contending_cpus
    compare("Cost per event of latency on " contending_cpus " CPUs at once, ns", value[row, "tapster"], value[row, "bpftrace"], 1, 0.5)
    if (("preempted", "tapster") in value)
        printf "| Calls missed under preemption, of 100,000 | %s | %s | | none | %s |\n", cell("preempted", "tapster"),
            cell("preempted", "bpftrace"), verdict(cell("preempted", "tapster") == 0)
    if (value["size", "tapster"])
        printf "| The stripped binary, MB | %.2f | | | under 3 | %s |\n", value["size", "tapster"] / 1e6, verdict(value["size", "tapster"] < 3e6)

    if (start_count)
        print_starts()
    if (job_count)
        print_events()
    if (("cost:" jobs[1], "translated") in value)
        print_translated()
    if (("user-stacks:sample", "tapster") in value)
        print_user_stacks()
    if (load_count)
        print_servers()
    if (scales)
        printf "\n| Ten times the | Larger size | Ratio | At most 12 |\n|---|--:|--:|---|\n%s", scales
    if (possibles)
        printf "\n| Peak memory, MiB | 2 possible CPUs | 240 possible CPUs | Ratio | At most 2 |\n|---|--:|--:|--:|---|\n%s", possibles
    if (triages)
        printf "\n| Instructions for a request | Alone | With --triage | Added | Under 3%% |\n|---|--:|--:|--:|---|\n%s\n" \
            "To start and to report, --triage takes %d million instructions.\n", triages, value["triage:start", "tapster"] / 1e6
    exit disagree
}
