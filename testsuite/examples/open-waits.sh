# shellcheck shell=bash disable=SC2154
# timeout: 400
# The tools that show waits see those that began before the run: one that ends during it, and those that never end.

# shellcheck source=testsuite/lib/stuck.sh
. "$TOP/testsuite/lib/stuck.sh"
start_deadlock

# trace EXAMPLE OPTION...: the reader is woken once during the run, and blocks again.
trace() {
    local before
    started=$(date +%s%6N)
    start_tracing --example "$@" -x "$stuck"
    armed=$(date +%s%6N)
    before=$(grep ^voluntary "/proc/$reader/status")
    printf x >&3
    wait_for is_stuck "$stuck" 5
    [[ $(grep ^voluntary "/proc/$reader/status") != "$before" ]] || fail 'the reader did not wake'
    stopping=$(date +%s%6N)
    stop_tracing
    ended=$(date +%s%6N)
}

trace strace
grep "^$reader " stdout | sed -E 's/^[0-9]+ +//; s/0x[0-9a-f]+/ADDRESS/; s/[0-9.]+ s>/TIME>/' >calls
assert_file calls <<END
read(0, ADDRESS, 1) = ? <waiting for TIME>
read(...) = 1
read(0, ADDRESS, 1) = ? <waiting for TIME>
END
assert_equal 2 "$(grep -cE "^$left +futex[(].*FUTEX_WAIT_PRIVATE, 2[)] = [?] <waiting" stdout)"

trace sleepers -G threshold=0
assert_equal 1 "$(grep -c "^left.$left. has slept" stdout)"
assert_equal 400 "$(grep -c '^descend$' stdout)"
assert_equal 5 "$(grep -c 'still sleeps after' stdout)"
assert_equal "reader[$reader]" "$(awk '/runs after/ { print $1 }' stdout)"

# Each thread was blocked for the whole run, and for no longer.
trace offcpu
for name in deadlock left right handler; do
    assert_between $((stopping - armed)) $((ended - started)) "$(awk -v name=$name '$1 ~ "^" name ";" { print $NF }' stdout)"
done
assert_match stdout '^left;.*;locker;(descend;){200}lock_both;.*;futex_wait_.k.* [0-9]+$'
assert_equal 2 "$(grep -c '^reader;.*;reader;.*vfs_read' stdout)"

trace futex-contention
awk '$2 == "deadlock" { print $4, $5 }' stdout | sort -n >owners
printf '%s\n' "$stuck $left" "$left $right" "$right $left" | assert_file owners

# A wait for a futex that ends during the run counts in full.
mkfifo go
/usr/bin/python3 -c '
import sys, threading
lock = threading.Lock()
lock.acquire()
threading.Thread(target=lock.acquire).start()
print(flush=True)
sys.stdin.read(1)
lock.release()' <>go >ready 2>&1 &
python=$!
wait_for test -s ready
wait_for is_stuck "$python" 2
blocked=$(date +%s%6N)
start_tracing --example futex-contention -x "$python"
armed=$(date +%s%6N)
echo >go
wait "$python"
stop_tracing
assert_between $(((armed - blocked) * 9 / 10)) 999999999 "$(awk '$2 == "python3" { print $8 }' stdout | sort -n | tail -n 1)"
