# shellcheck shell=bash disable=SC2016
# timeout: 240
# Under io_uring, direct and buffered load, the totals of the block, TCP and scheduler probes are the kernel's own.
# shellcheck source=testsuite/lib/network.sh
. "$TOP/testsuite/lib/network.sh"

cat >totals.stp <<'END'
global totals
@define add(name, amount) %( totals[@name] <<< @amount %)
probe ioblock.request { @add("submitted bios " . bio_rw_str(rw), 1); @add("submitted sectors " . bio_rw_str(rw), size / 512) }
probe ioblock.end {
  @add("ended bios " . bio_rw_str(rw), 1)
  @add("ended sectors " . bio_rw_str(rw), bytes_done / 512)
  if (!error) next
  // io_uring first tries a bio without waiting, and the disk never sees one that cannot go at once.
  @add("failed bios " . bio_rw_str(rw), 1)
  @add("failed sectors " . bio_rw_str(rw), size / 512)
}
probe ioscheduler.elv_completed_request { @add("requests " . bio_rw_str(rq_flags), 1) }
probe kernel.trace("block_split") { @add("splits " . bio_rw_str($bio->bi_opf), 1) }
probe tcpmib.{ActiveOpens, PassiveOpens, InSegs, OutSegs, RetransSegs, OutRsts, EstabResets} { @add(pn(), op) }
probe kprocess.create { if (reads == 2) @add("forks", 1) }

// The other CPU may switch while /proc/stat adds up, so each reading has a count before it and one after it.
global reads, switches
probe scheduler.ctxswitch { switches++ }
probe kernel.function("nr_context_switches"), kernel.function("nr_context_switches").return {
  if (execname() == "grep") @add(sprint("switches_", ++reads), switches)
}
probe end { foreach (name in totals) println(name, "=", @sum(totals[name])) }
END
cat >workload <<'END'
grep -E '^(ctxt|processes)' /proc/stat >stat_before
taskset 2 ring_io socket 127.0.0.1 200 30000 &
taskset -p 1 $$ >/dev/null
ring_io fixed /dev/vda 100 12288
ring_io direct /dev/vda 100 8192
ring_io buffered /dev/vda 100 12288
dd if=/dev/vda of=/dev/vda bs=128k skip=128 seek=256 count=128 iflag=direct oflag=direct status=none
dd if=/dev/vda of=/dev/vda bs=64k skip=1000 seek=2000 count=64 status=none
wait
grep -E '^(ctxt|processes)' /proc/stat >stat_after
END
ip link set lo mtu 1500
tc qdisc add dev lo root netem loss 1%
# Small requests make the kernel split bios, here into eight parts at most.
queue=/sys/block/vda/queue
request_limit=$(<$queue/max_sectors_kb) read_ahead=$(<$queue/read_ahead_kb)
echo 16 >$queue/max_sectors_kb
echo 128 >$queue/read_ahead_kb
trap 'echo "$request_limit" >$queue/max_sectors_kb; echo "$read_ahead" >$queue/read_ahead_kb' EXIT

tcp_counters() {
    awk '/^Tcp:/ && !names++ { split($0, name) } /^Tcp: [0-9]/ { for (i = 2; i <= NF; i++) print name[i], $i }' /proc/net/snmp
}

# The kernel does not run a handler within itself. A run that reports such a skip cannot be exact, and is repeated.
for _ in 1 2 3 4 5 6; do
    read -ra before < <(grep -w vda /proc/diskstats)
    tcp_counters >tcp_before
    run 0 tapster -D STP_NO_OVERLOAD totals.stp -c 'sh workload'
    read -ra after < <(grep -w vda /proc/diskstats)
    tcp_counters >tcp_after
    grep 'hits\? skipped' stderr || break
done
assert_empty stderr
declare -A ours
while IFS='=' read -r name total; do ours[$name]=$total; done <stdout
cat stdout

# Each direction has a column of requests, one of merged bios and one of sectors.
for direction in R:3 W:7; do
    column=${direction#*:} direction=${direction%:*}
    requests=$((after[column] - before[column]))
    merges=$((after[column + 1] - before[column + 1]))
    assert_between 1000 100000 $requests
    assert_equal $requests "${ours[requests $direction]}"
    bios=${ours[ended bios $direction]} sectors=${ours[ended sectors $direction]}
    assert_equal "$bios" "${ours[submitted bios $direction]}"
    assert_equal $((sectors + ${ours[failed sectors $direction]:-0})) "${ours[submitted sectors $direction]}"
    assert_equal $((requests + merges)) $((bios - ${ours[failed bios $direction]:-0} + ${ours[splits $direction]}))
    assert_equal $((after[column + 2] - before[column + 2])) "$sectors"
done

# growth FILE NAME
growth() { echo $(($(sed -n "s/^$2 //p" "$1_after") - $(sed -n "s/^$2 //p" "$1_before"))); }
for name in ActiveOpens PassiveOpens InSegs OutSegs RetransSegs OutRsts EstabResets; do
    assert_equal "$name $(growth tcp $name)" "$name ${ours[tcpmib.$name]:-0}"
done

assert_equal "$(growth stat processes)" "${ours[forks]}"
# The kernel counts a switch just before the probe fires, which leaves one in doubt at each reading.
assert_between $((ours[switches_3] - ours[switches_2] - 1)) \
    $((ours[switches_4] - ours[switches_1] + 1)) "$(growth stat ctxt)"
echo "ctxt=$(growth stat ctxt)"
