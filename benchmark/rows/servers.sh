# shellcheck shell=bash disable=SC2154,SC2046 # benchmark/collect sets the variables, and peer_command prints several words
# What the bundled tools add to each request of a real server. The server and its client keep the only CPU busy, so
# the instructions for a request include those of the tracer.

servers=(nginx redis postgres)
# With several clients, a tracer changes how many requests a server takes in one turn, and that hides its own cost.
clients=1

run_nginx() {
    head -c 1024 /dev/zero >page
    echo 'daemon off; user root; pid nginx.pid; events { }
        http { access_log access.log; server { listen 127.0.0.1:8080; root .; } }' >nginx.conf
    exec /usr/sbin/nginx -p "$PWD" -c nginx.conf -e errors
}

# Debian's redis-server is a link to this program, and its package would start a service.
run_redis() { exec -a redis-server redis-check-rdb --bind 127.0.0.1 --port 8379 --save '' >/dev/null; }

run_postgres() {
    mkdir /run/postgres
    tar -xf postgres-cluster.tar -C /run/postgres
    chown -R nobody /run/postgres
    cd /run/postgres && exec setpriv --reuid nobody --regid nogroup --clear-groups "$(pg_config --bindir)/postgres" -D . \
        -h 127.0.0.1 -p 8472 -k '' -F -c autovacuum=off -c dynamic_shared_memory_type=sysv 2>log
}

pgbench() { "$(pg_config --bindir)/pgbench" -h 127.0.0.1 -p 8472 -U tester "$@" postgres 2>/dev/null; }

# Each loads its server for about $1 tenths of a second, and prints the instructions for a request.
load_nginx() { ab -q -k -c "$clients" -n $(($1 * 1400)) http://127.0.0.1:8080/page | awk '/^Requests per/ { print int(1e9 / $4) }'; }
load_redis() { redis-benchmark -p 8379 -c "$clients" -t get -n $(($1 * 2200)) --csv | awk -F '"' '$2 == "GET" { print int(1e9 / $4) }'; }
load_postgres() { pgbench -n -S -M prepared -c "$clients" -t $(($1 * 800)) | awk '/^tps/ { print int(1e9 / $3) }'; }

# cost_of_request SERVER: the lesser of two loads, so that work that a tracer does only once, such as reading symbols, is left out.
cost_of_request() { { "load_$1" 2 && "load_$1" 2; } | sort -n | head -n 1; }

# The servers run until the guest ends, as the children of the process $servers_parent.
start_servers() {
    local server
    [[ -z ${servers_parent:-} ]] || return 0
    ip link set lo up
    {
        for server in "${servers[@]}"; do "run_$server" & done
        wait
    } >/dev/null &
    servers_parent=$!
    until [[ -s nginx.pid ]] && redis-cli -p 8379 ping &>/dev/null && grep -qs 'ready to accept' /run/postgres/log; do sleep 0.2; done
    pgbench -i -q
    for server in "${servers[@]}"; do
        "load_$server" 2 >/dev/null
        echo "server:$server none $(cost_of_request "$server")"
    done
}

# Waits until a tracer has nothing to do: its threads sleep, not for the kernel's sake, and the first has used under 2% of the CPU of late.
wait_until_idle() {
    local before=-1000000000 now
    while read -r now _ <"/proc/$1/schedstat" && { ((now - before > 4000000)) || grep -qs '^State:.[^SZ]' "/proc/$1/task"/*/status; }; do
        before=$now
        sleep 0.2
    done
}

# load_under ROW TOOL COMMAND...: a first load lets the tracer read whatever it needs of the server's files.
load_under() {
    local tracer server
    local -x BPFTRACE_PERF_RB_PAGES=2048
    uses "$2" || return
    # A background command ignores Ctrl-C unless job control is on.
    set -m
    "${@:3}" >output 2>errors &
    tracer=$!
    set +m
    wait_until_idle "$tracer"
    for server in "${servers[@]}"; do
        "load_$server" 1 >/dev/null
        wait_until_idle "$tracer"
        if [[ -e /proc/$tracer/fd/0 ]]; then echo "server:$server:$1 $2 $(cost_of_request "$server")"; fi
    done
    kill -INT "$tracer"
    wait "$tracer" || cat errors >&2
}

# compare_under ROW EXAMPLE OPTIONS PEER COMMAND...
compare_under() {
    local options
    start_servers
    read -ra options <<<"${3//SERVERS/$servers_parent}"
    load_under "$1" tapster ./tapster "$top/examples/$2.stp" "${options[@]}"
    load_under "$1" "${@:4}"
}

row_under_iotop() { compare_under iotop io/iotop '' bcc $(peer_command filetop-libbpf) -a 5; }
row_under_strace() { compare_under strace process/strace '-x SERVERS' bpftrace "${bpftrace[@]}" "$here/jobs/every-call.bt"; }
row_under_offcpu() { compare_under offcpu profiling/offcpu '' bcc $(peer_command offcputime-libbpf); }
row_under_oncpu() { compare_under oncpu profiling/oncpu '' bcc $(peer_command profile-libbpf) -F 499; }

row_under_timeouts() {
    compare_under timeouts profiling/timeouts '' bpftrace "${bpftrace[@]}" -e "$(sed 's/ && pid == cpid//' "$here/jobs/timeouts.bt")"
}

# The tools watch another process, and the servers pay only for being filtered out.
row_beside() {
    local other
    sleep 100000 >/dev/null &
    other=$!
    compare_under 'iotop,untraced' io/iotop "-x $other" bcc $(peer_command filetop-libbpf) -a -p "$other" 5
    compare_under 'strace,untraced' process/strace "-x $other" bcc $(peer_command syscount-libbpf) -L -p "$other"
    compare_under 'offcpu,untraced' profiling/offcpu "-x $other" bcc $(peer_command offcputime-libbpf) -p "$other"
    kill "$other"
}

# --triage watches for ten seconds.
row_triage() {
    local server tracer
    uses tapster || return
    start_servers
    local clients=50
    for server in nginx redis; do
        echo "triage:$server none $("load_$server" 20)"
        tracer=$(./tapster --triage -G duration=0 -F -o triage)
        echo "triage:$server tapster $("load_$server" 100)"
        kill "$tracer"
        while [[ -e /proc/$tracer/fd/0 ]]; do sleep 0.1; done
    done
    echo "triage:start tapster $(least "$time_field" ./tapster --triage -T 0.001)"
}
