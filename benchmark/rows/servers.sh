# shellcheck shell=bash disable=SC2154 # benchmark/collect sets the variables
# What the bundled tools add to each request of a real server. The server and its client keep the only CPU busy, so
# the instructions for a request include those of the tracer.

# Each starts a server, and sets $server_pid to the process that does its work.
start_nginx() {
    head -c 1024 /dev/zero >page
    echo 'daemon off; master_process off; user root; pid nginx.pid; events { }
        http { access_log access.log; server { listen 127.0.0.1:8080; root .; } }' >nginx.conf
    /usr/sbin/nginx -p "$PWD" -c nginx.conf -e errors &
    server_pid=$!
    until [[ -s nginx.pid ]]; do sleep 0.1; done
}

# Debian's redis-server is a link to this program, and its package would start a service.
start_redis() {
    (exec -a redis-server redis-check-rdb --bind 127.0.0.1 --port 8379 --save '' >/dev/null) &
    server_pid=$!
    until redis-cli -p 8379 ping &>/dev/null; do sleep 0.1; done
}

pgbench() { "$(pg_config --bindir)/pgbench" -h 127.0.0.1 -p 8472 -U tester "$@" postgres; }

start_postgres() {
    local data
    data=$(mktemp -d /run/postgres.XXXXXX)
    tar -xf postgres-cluster.tar -C "$data"
    chown -R nobody "$data"
    (cd "$data" && exec setpriv --reuid nobody --regid nogroup --clear-groups "$(pg_config --bindir)/postgres" -D . \
        -h 127.0.0.1 -p 8472 -k '' -F -c autovacuum=off -c dynamic_shared_memory_type=sysv 2>log) &
    server_pid=$!
    until grep -qs 'ready to accept' "$data/log"; do sleep 0.1; done
    pgbench -i -q 2>/dev/null
}

stop_server() {
    kill "$server_pid"
    wait "$server_pid"
}

# Each loads its server for about $1 seconds, and prints the instructions for a request.
load_nginx() { wrk -t 1 -c 50 -d "$1s" http://127.0.0.1:8080/page | awk '/^Requests.sec/ { print int(1e9 / $2) }'; }
load_redis() { redis-benchmark -p 8379 -t get -n $(($1 * 22000)) --csv | awk -F '"' '$2 == "GET" { print int(1e9 / $4) }'; }
load_postgres() { pgbench -n -S -M prepared -c 8 -T "$1" 2>/dev/null | awk '/^tps/ { print int(1e9 / $3) }'; }

# Waits until a tracer has started: it has used under a fiftieth of the CPU in a tenth of a second.
wait_until_idle() {
    local before=-1000000000 now
    while read -r now _ <"/proc/$1/schedstat" && ((now - before > 2000000)); do
        before=$now
        sleep 0.1
    done
}

# load_under SERVER ROW TOOL COMMAND...
load_under() {
    local tracer
    uses "$3" || return
    # A background command ignores Ctrl-C unless job control is on.
    set -m
    "${@:4}" >output 2>errors &
    tracer=$!
    set +m
    wait_until_idle "$tracer"
    if [[ -e /proc/$tracer/fd/0 ]]; then echo "server:$1:$2 $3 $("load_$1" 1)"; fi
    kill -INT "$tracer"
    wait "$tracer" || cat errors >&2
}

# shellcheck disable=SC2046 # peer_command prints several words
compare_tools_on() {
    local examples=$top/examples process
    local -x BPFTRACE_PERF_RB_PAGES=2048
    ip link set lo up
    "start_$1"
    "load_$1" 1 >/dev/null
    echo "server:$1 none $("load_$1" 1)"
    load_under "$1" iotop tapster ./tapster "$examples/io/iotop.stp"
    load_under "$1" iotop bcc $(peer_command filetop-libbpf) -a 5
    load_under "$1" strace tapster ./tapster "$examples/process/strace.stp" -x "$server_pid"
    process=$(<"/proc/$server_pid/comm")
    load_under "$1" strace bpftrace "${bpftrace[@]}" "$here/jobs/every-call.bt" "$process"
    load_under "$1" timeouts tapster ./tapster "$examples/profiling/timeouts.stp"
    load_under "$1" timeouts bpftrace "${bpftrace[@]}" -e "$(sed 's/ && pid == cpid//' "$here/jobs/timeouts.bt")"
    load_under "$1" offcpu tapster ./tapster "$examples/profiling/offcpu.stp"
    load_under "$1" offcpu bcc $(peer_command offcputime-libbpf)
    load_under "$1" oncpu tapster ./tapster "$examples/profiling/oncpu.stp"
    load_under "$1" oncpu bcc $(peer_command profile-libbpf) -F 499
    load_under "$1" iotop-elsewhere tapster ./tapster "$examples/io/iotop.stp" -c 'sleep 1000'
    load_under "$1" iotop-elsewhere bcc $(peer_command filetop-libbpf) -a -p 2 5
    load_under "$1" strace-elsewhere tapster ./tapster "$examples/process/strace.stp" -c 'sleep 1000'
    load_under "$1" strace-elsewhere bcc $(peer_command syscount-libbpf) -L -p 2
    stop_server
}

row_nginx() { compare_tools_on nginx; }
row_redis() { compare_tools_on redis; }
row_postgres() { compare_tools_on postgres; }

# --triage watches for ten seconds.
row_triage() {
    local server tracer
    uses tapster || return
    ip link set lo up
    for server in nginx redis; do
        "start_$server"
        echo "triage:$server none $("load_$server" 10)"
        tracer=$(./tapster --triage -G duration=0 -F -o triage)
        echo "triage:$server tapster $("load_$server" 10)"
        kill "$tracer"
        while [[ -e /proc/$tracer/fd/0 ]]; do sleep 0.1; done
        stop_server
    done
    echo "triage:start tapster $(least "$time_field" ./tapster --triage -T 0.001)"
}
