# shellcheck shell=bash disable=SC2016,SC2154
# on: host
# A printf that names its fields is plain text, or a typed object with a time. @metric names a series.

cat >rows.stp <<'END'
probe syscall.exit_group {
  if (pid() != target()) next
  print("start ")
  printf("%(number)-5d|%(name)6.2s|%*d|%(mode)#o|%(most)u%(hidden)n%(text).0s|%(fixed)s\n",
         -7, execname(), 3, 1, 8, -1, 9, "a\"\xff", "same")
}
END
run 0 tapster rows.stp -c 'getsids 0'
assert_file stdout <<<'start -7   |    ge|  1|010|18446744073709551615|same'
mv stdout text
before=$(date +%s%N)
run 0 tapster --format=json rows.stp -c 'getsids 0'
python3 - "$before" "$(date +%s%N)" <<'END'
import json, sys
records = [json.loads(line) for line in open("stdout")]
assert "".join(record.get("text", "") for record in records) == open("text").read()
[row] = [record for record in records if record["type"] == "row"]
assert int(sys.argv[1]) < row["time_ns"] < int(sys.argv[2]), row
assert row["fields"] == {"number": -7, "name": "getsids", "mode": "010", "most": "18446744073709551615",
                         "hidden": 9, "text": 'a"\\xff', "fixed": "same"}, row
END

cat >metrics.stp <<'END'
global most = 5, calls, depth, waits, unlisted
probe begin {
  @metric(calls, "calls_total", "Calls.", "program", "fd")
  @metric(depth, "lag_milliseconds", "Lag.")
  @metric(waits, "wait_microseconds", "Waits.")
  calls["a\"b", 3] = most; depth = -1500; waits <<< 3; waits <<< 2000000; unlisted[1] = serves_metrics()
}
END
start_tracing --metrics 0 metrics.stp
curl --noproxy '*' -s "$(grep -o 'http://.*' stderr)" >scrape
kill "$tracer"
wait "$tracer"
promtool check metrics <scrape
assert_match scrape '^tapster_wait_seconds_bucket\{le="0.000003"\} 1$'
grep -v 'losses\|_bucket' scrape >series
assert_file series <<'END'
# HELP tapster_calls_total Calls.
# TYPE tapster_calls_total counter
tapster_calls_total{program="a\"b",fd="3"} 5
# HELP tapster_lag_seconds Lag.
# TYPE tapster_lag_seconds gauge
tapster_lag_seconds -1.500
# HELP tapster_wait_seconds Waits.
# TYPE tapster_wait_seconds histogram
tapster_wait_seconds_sum 2.000003
tapster_wait_seconds_count 2
END
# A global with a metric is not printed as unread.
assert_file stdout <<<'unlisted[1]=1'

# The last of `count` reports is that of probe end.
run 0 tapster -e 'probe timer.ms(1) { if (report_is_due(2, 3)) println("report") } probe end { println("end") }'
assert_equal 'report report end' "$(xargs <stdout)"
