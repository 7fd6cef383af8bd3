# shellcheck shell=bash
# on: host guests
# Clocks agree with the system's, and what is measured with them adds up.

before=$(date +%s)
TZ=EAST-5:30 run 0 tapster -e 'probe oneshot {
    println(gettimeofday_s())
    printdln("|", tz_name(), tz_gmtoff(), tz_ctime(0))
    println(HZ())
  }'
assert_between "$before" "$(date +%s)" "$(head -n 1 stdout)"
assert_equal 'EAST|-19800|Thu Jan  1 05:30:00 1970 EAST' "$(sed -n 2p stdout)"
assert_equal "$(zcat -f /proc/config.gz "/boot/config-$(uname -r)" 2>/dev/null | sed -n 's/^CONFIG_HZ=//p' | head -n 1 || true)" \
    "$(sed -n 3p stdout)"

# Two requests wait from the start. One runs from the first tick on; the other keeps waiting. It runs for two
# seconds, so that a stall between two readings of a clock stays within the tolerance.
run 0 tapster -e 'global ticks, start, ran, ended, cycles, start_jiffies
  probe begin {
    qsq_start("q") qs_wait("q") qs_wait("q")
    start_stopwatch("w")
    start = ktime_get_ns() / 1000; start_jiffies = jiffies(); cycles = get_cycles()
  }
  function near(a, b) { return a * 10 >= b * 8 && a * 8 <= b * 10 }
  probe timer.ms(500) {
    if (++ticks == 1) { qs_run("q"); ran = local_clock_us(); next }
    if (local_clock_us() - ran < 2000000) next
    qs_done("q")
    ended = cpu_clock_us(0)
    all = ended - start
    printdln(" ", near(qsq_service_time("q", 1), ended - ran), near(qsq_utilization("q", 1000), 1000 * (ended - ran) / all),
             near(qsq_blocked("q", 100), 100), near(qsq_wait_time("q", 1), 2 * all),
             near(qsq_wait_queue_length("q", 1000), 1000 + 1000 * (ran - start) / all),
             near(qsq_throughput("q", all * 100), 100))
    printdln(" ", near(read_stopwatch_us("w"), all), near((jiffies() - start_jiffies) * 1000000 / HZ(), all), get_cycles() > cycles)
    qsq_print("q")
    exit()
  }'
assert_equal $'1 1 1 1 1 1\n1 1 1' "$(head -n 2 stdout)"
assert_match stdout '^q: [0-9]\.[0-9]{3} ops/s, 1\.[0-9]{3} qlen, [0-9]+ await, [0-9]+ svctm, [0-9]+% wait, [0-9]+% util$'
