# shellcheck shell=bash
# on: host guests
# The figures for a sleeping process are those of /proc.

sleep 600 &
sleeper=$!
trap 'kill $sleeper' EXIT
wait_for grep -q '^[0-9]* (sleep) S' "/proc/$sleeper/stat"

run 0 tapster -x "$sleeper" -e 'probe oneshot {
    printdln(" ", proc_mem_size(target()), proc_mem_txt(target()), proc_mem_data(target()))
    printdln(" ", proc_mem_rss(target()), proc_mem_shr(target()))
    printdln(" ", task_start_time(target()) / 10000000, task_state(pid2task(target())) & 0xff,
             task_pid(task_parent(pid2task(target()))))
    println(proc_mem_string(1 << 30), " ", task_time_string_tid(1 << 30))
    system(sprintf("echo %s >from-system", pid2execname(target())))
  }'
read -r size resident shared text _ data _ <"/proc/$sleeper/statm"
read -ra stat <"/proc/$sleeper/stat"
assert_equal "$size $text $data" "$(sed -n 1p stdout)"
assert_equal "${stat[21]} 1 ${stat[3]}" "$(sed -n 3p stdout)"
assert_equal 'size:     0, rss:     0, shr:     0, txt:     0, data:     0 usr: 0m0.000s, sys: 0m0.000s' "$(sed -n 4p stdout)"
wait_for grep -qx sleep from-system

# Kernels differ in whether /proc counts the pages that each CPU has yet to report, in batches of 32 or more.
read -r our_resident our_shared < <(sed -n 2p stdout)
slack=$((3 * 64 * $(nproc)))
[[ $PLACE != 6.1 ]] || slack=0
assert_between $((resident - slack)) $((resident + slack)) "$our_resident"
assert_between $((shared - slack)) $((shared + slack)) "$our_shared"
