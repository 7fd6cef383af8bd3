# shellcheck shell=bash disable=SC2016
# on: host
# The compiler gives the common shapes of arrays no lock that all CPUs share, and every other shape one.

# stored PLACE SCRIPT: where the listing puts the global a.
stored() {
    run 0 tapster -w -p3 "${@:3}" -e "$2"
    assert_match stdout "^global a: $1"
}
thread='in a shard for each thread' hash='in a shard for each hash' shared='under shared lock'

latency='global a, latency
    probe syscall.read { a[tid()] = gettimeofday_ns() }
    probe syscall.read.return { if (!(tid() in a)) next; latency <<< gettimeofday_ns() - a[tid()]; delete a[tid()] }
    probe timer.s(1), end { foreach (thread in a) println(thread); print(@hist_log(latency)) }'
stored "$thread" "$latency"
assert_no_match stdout 'shared lock|lock_acquire'
stored "$shared" "$latency" -u

stored "$thread" 'global a function me() { return tid() } probe syscall.read { t = me(); a[t] = a[tid()] * 2 }'
stored "$thread, by key 2" 'global a probe syscall.read { a[$fd, tid()] = a[$count, tid()] }'
stored "$thread" 'global a[100], b probe syscall.read { a[tid()] = b[tid(), $fd] = 1 }'
stored "$hash" 'global a probe syscall.read { a[$fd] = 1 } probe syscall.close { if ($fd in a) delete a[$fd] }'
stored "$thread" 'global a probe syscall.read { a[tid()] = 1 } probe syscall.kill { delete a[$pid] }'
stored "$hash" 'global a probe syscall.read { a[execname()] = a[execname()] * 2 + 1 }'

stored "$shared" 'global a probe syscall.read { a[$fd] = a[$fd + 1] }'
stored "$shared" 'global a probe syscall.read { k = tid(); a[k] = 1; k++; a[k] = 2 }'
stored "$shared" 'global a probe syscall.read { k = tid(); a[k] = 1; if ($fd) k = 0; a[k] = 2 }'
stored "$shared" 'global a probe syscall.read { for (k = 0; k < $fd; k++) a[k] = 1 }'
stored "$shared" 'global a probe syscall.read { a[randint(9)] = a[randint(9)] }'
stored "$shared" 'global a probe syscall.read { a[tid()] = 1; foreach (t in a) println(t) }'
stored "$shared" 'global a probe syscall.read { a[tid()] = 1 } probe syscall.close { delete a }'
stored "$shared" 'global a, last probe syscall.read { a[tid()] = last; last = tid() }'
stored "$shared" 'global a%[10] probe syscall.read { a[tid()] = 1 }'
