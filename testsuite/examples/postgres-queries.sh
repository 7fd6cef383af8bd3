# shellcheck shell=bash
# postgres-queries.stp counts and times each query to Debian's PostgreSQL, in backends forked during the run.
PATH=$(pg_config --bindir):$PATH
as_nobody=(setpriv --reuid nobody --regid nogroup --clear-groups)
data=$(mktemp -d /dev/shm/postgres.XXXXXX)
tar -xf "$BUILD/generated/workloads/postgres-cluster.tar" -C "$data"
chown -R nobody "$data"
"${as_nobody[@]}" postgres -D "$data" -h 127.0.0.1 -p 8472 -k '' -F -B 128 \
    -c autovacuum=off -c dynamic_shared_memory_type=sysv 2>server.log &
postmaster=$!
trap 'kill -QUIT $postmaster; wait $postmaster; rm -r "$data"' EXIT
wait_for grep -qE 'ready to accept|FATAL|PANIC' server.log
assert_no_match server.log 'FATAL|PANIC'

start_tracing "$TOP/examples/servers/postgres-queries.stp" -x $postmaster
ask() { psql -h 127.0.0.1 -p 8472 -U tester -d postgres -qAtX -v ON_ERROR_STOP=1 >/dev/null; }
printf 'select 1;\n%.0s' {1..20} | ask
printf '%s\n' 'select 1;' 'select pg_sleep(0.2);' 'select pg_sleep(0.2);' | ask
stop_tracing

awk 'NR > 1 { print $4, $5, $1 }' stdout | sort >counts
assert_file counts <<END
select 1; 21
select pg_sleep(0.2); 2
END
assert_between 400000 60000000 "$(awk '/pg_sleep/ { print $2 }' stdout)"
