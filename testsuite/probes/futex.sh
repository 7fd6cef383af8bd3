# shellcheck shell=bash
# on: host guests
# The variables of futex.wait and futex.wake.

run 0 tapster -c futexes -e '
  global facts
  @define ours %( (pid() == target() && address >> 12 == 0x500000) %)
  probe futex.wait {
    if (!@ours) next
    facts[sprintf("%s %p %s private %d timed_out %d %s", name, address, operation, is_private, timed_out, retstr)]++
    if (timed_out && is_private && (waited_ns < 10000000 || waited_ns > 30000000000)) println("waited ", waited_ns)
  }
  probe futex.wake {
    if (@ours && (woken == 4 || address & 8)) facts[sprintf("%s %p %s private %d retval %d", name, address, operation, is_private, retval)]++
  }
  probe end { foreach (count = fact+ in facts) println(count, " ", fact) }'
assert_empty stderr
waited='-11 (EAGAIN)' woke=0
[[ $PLACE != 6.1 ]] || waited='-38 (ENOSYS)' woke=-38
unlocked=0
[[ $PLACE != 6.* ]] || unlocked=-38
assert_file stdout <<END
1 wait 0x500000000 FUTEX_WAIT private 1 timed_out 0 -11 (EAGAIN)
3 wait 0x500000000 FUTEX_WAIT private 1 timed_out 1 -110 (ETIMEDOUT)
4 wait 0x500000004 FUTEX_WAIT_BITSET private 1 timed_out 0 0
1 wait 0x500000008 FUTEX_WAITV private 0 timed_out 1 -110 (ETIMEDOUT)
1 wait 0x50000000c FUTEX_WAIT private 1 timed_out 0 $waited
1 wake 0x500000004 FUTEX_CMP_REQUEUE private 1 retval 4
1 wake 0x500000004 FUTEX_WAKE private 1 retval 4
1 wake 0x50000000c FUTEX_WAKE private 0 retval $unlocked
1 wake 0x50000000c FUTEX_WAKE private 1 retval $woke
END
