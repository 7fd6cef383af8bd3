# shellcheck shell=bash
# --format=perfetto, as Perfetto's trace processor reads it.
# on: host
# needs: micromamba

# shellcheck source=testsuite/lib/perfetto.sh
. "$TOP/testsuite/lib/perfetto.sh"

# Each of two processes makes 50 calls. Traced text may look like anything.
run 0 tapster --format=perfetto -c 'getsids 50; echo from the command' -e 'global calls
    probe syscall.getsid.return {
      if (!target_set_pid(pid())) next
      printf("\x12\x02 \xff %d\n", tid())
      start = @entry(ktime_get_ns())
      timeline_span("inner", start + 1)
      timeline_span("outer", start, task_current(), "some\ndetail")
      timeline_counter("calls", -(++calls))
    }
    probe end { println("report\nof ", calls) }'
assert_match stderr '^from the command$'
mv stdout trace
query_trace trace \
    "select printf('%s/%s %s depth %d: %d', process.name, thread.name, replace(slice.name, tid, 'TID'), depth, count(*))
     from slice join thread_track on track_id = thread_track.id join thread using (utid) join process using (upid)
     where slice.name = 'inner' or slice.name = 'outer' or slice.name like '% ' || tid group by slice.name, tid order by 1" \
    "select distinct name || ' ' || string_value from slice join args using (arg_set_id) where key like 'debug.%' order by 1" \
    "select printf('%s %d %d', name, count(*), min(value)) from counter join counter_track on track_id = counter_track.id" >rows
# The instant is made as the handler ends, which is after both spans.
assert_file rows <<END
getsids/getsids $(printf '\x12\x02') \\xff TID depth 0: 50
getsids/getsids $(printf '\x12\x02') \\xff TID depth 0: 50
getsids/getsids inner depth 1: 50
getsids/getsids inner depth 1: 50
getsids/getsids outer depth 0: 50
getsids/getsids outer depth 0: 50
outer some
detail
report report
of 100
calls 100 -100
END

# The spans of offcpu cover its profile, which it prints at the end. A preempted sleeper may never block.
run 0 tapster --example offcpu --format=perfetto -o trace -c 'stacks nap 3'
query_trace trace "select printf('%d %d', count(*), sum(dur / 1000)) from slice
        where name = 'blocked' and extract_arg(arg_set_id, 'debug.detail') like '%hrtimer_nanosleep%nap%main%'" \
    "select coalesce(extract_arg(arg_set_id, 'debug.text'), name) from slice where name like '%;%'" >rows
read -r spans microseconds <rows
assert_between 1 3 "$spans"
assert_between "$(awk '/;nap;.*hrtimer_nanosleep/ { sum += $NF } END { print sum }' rows)" 100000000 "$microseconds"

run 0 tapster --example oncpu --format=perfetto -o trace -c 'stacks sort 100'
query_trace trace "select '' || count(*) from slice join thread_track on track_id = thread_track.id" \
    "select coalesce(extract_arg(arg_set_id, 'debug.text'), name) from slice where name like '%;%'" >rows
assert_match rows ';heavy;spin [0-9]+$'
assert_equal "$(awk 'NR > 1 { sum += $NF } END { print sum }' rows)" "$(head -n 1 rows)"

# A dump of the flight recorder can be read, though the start of the timeline is gone.
TMPDIR=$PWD tapster -F -s 1 --format=perfetto -e 'global n probe timer.ms(1) {
    if (++n == 300) exit()
    for (i = 0; i < 100; i++) timeline_counter("n", n) }' >/dev/null 2>&1
wait_for compgen -G 'tapster-flight-*/000001.pftrace'
query_trace tapster-flight-*/000001.pftrace "select name from slice" \
    "select printf('%s %d %d', name, count(*) % 100, max(value)) from counter join counter_track on track_id = counter_track.id" >rows
assert_match rows '^tapster: dump 1 at .*; [1-9][0-9]* earlier records were overwritten$'
assert_no_match rows '^error'
assert_equal 'n 0 300' "$(tail -n 1 rows)"

run 1 tapster --format=perfetto -o trace -e 'probe oneshot { timeline_span("x", gettimeofday_ns()) }'
assert_match stderr 'must be an earlier value of ktime_get_ns'
run 0 tapster -e 'probe oneshot { timeline_span("x", 0); timeline_event("y"); timeline_counter("z", 1) }'
assert_empty stdout
