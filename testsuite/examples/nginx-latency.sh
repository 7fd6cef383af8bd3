# shellcheck shell=bash
# nginx-latency.stp counts each request to Debian's nginx under its URI and status, in workers older than the run.
# on: host guests
# shellcheck source=testsuite/lib/nginx.sh
. "$TOP/testsuite/lib/nginx.sh"
head -c 8192 /dev/zero >slow
start_nginx 8471 'location /quick { return 200 "quick\n"; }' 'location /slow { limit_rate 4k; }'

start_tracing "$TOP/examples/servers/nginx-latency.stp" -x "$master"
curl -s 'http://127.0.0.1:8471/quick?n=[1-25]' 'http://127.0.0.1:8471/absent/[1-2]?[1-3]' \
    http://127.0.0.1:8471/slow >/dev/null
trap - EXIT
kill -QUIT "$master"
wait "$master"
stop_tracing

awk 'NR > 1 { print $4, $5, $1 }' stdout | sort >counts
assert_file counts <<END
/absent/1 404 3
/absent/2 404 3
/quick 200 25
/slow 200 1
END
# Sending 8 KiB at 4 KiB a second takes a pause of at least a second.
assert_between 900000 60000000 "$(awk '$4 == "/slow" { print $3 }' stdout)"
awk 'NR > 1 { print $6 }' stdout | sort -crn || fail 'the rows are not ranked by time'
