# shellcheck shell=bash disable=SC2016
# timeout: 400
# --cgroup with disk requests, sockets and packets, which the kernel handles in interrupts and in its own threads.
# shellcheck source=testsuite/lib/containers.sh
. "$TOP/testsuite/lib/containers.sh"

mkdir -p $cgroups/{ours,theirs}
echo -io >$cgroups/cgroup.subtree_control
run 1 tapster --cgroup ours --example block-latency -T 1
assert_match stderr 'does not record which disk requests belong to the cgroup ours, as its io controller is off'
echo +io +memory >$cgroups/cgroup.subtree_control

cat >reads <<'END'
in_cgroup theirs dd if=/dev/vda of=/dev/null bs=4096 count=50 iflag=direct status=none &
in_cgroup ours dd if=/dev/vda of=/dev/null bs=4096 count=30 iflag=direct status=none
wait
END
run 0 tapster --cgroup ours --example block-latency -c 'sh reads'
assert_empty stderr
assert_match stdout '^vda read: 30 requests, 122880 bytes'
run 0 tapster --cgroup ours -c 'sh reads' -e '
    global ends, returns
    probe ioblock.end { ends += size }
    probe kernel.function("bio_endio").return { returns++ }'
assert_equal 'ends=122880 returns=30' "$(xargs <stdout)"

# A record has no pointer to its request, and two probes share its perf event.
run 0 tapster --cgroup ours -c 'sh reads' -e '
    tracepoint:block:block_rq_complete { @sectors = sum(args.nr_sector); }
    tracepoint:block:block_rq_complete, tracepoint:block:block_rq_issue /args.nr_sector == 8/ { @requests = count(); }'
assert_empty stderr
assert_equal '@requests: 60 @sectors: 240' "$(grep @ stdout | xargs)"

# Another tracer's perf event puts the record's handler before its judge.
start_tracing -e 'probe kernel.event("block:block_rq_complete") { println($nr_sector) }'
tapster --cgroup ours -c 'sh reads' -e 'probe kernel.event("block:block_rq_complete") { println($nr_sector) }' >sectors 2>report
stop_tracing
assert_empty sectors
assert_match report ' 30 hits left out because the kernel does not say which cgroup they served'

# A kernel thread writes the regular files back. The kernel's own account of the cgroup is the judge.
mke2fs -qF -t ext4 -O ^has_journal -E nodiscard,lazy_itable_init=0 -b 4096 -N 64 /dev/vda 16M >/dev/null
mkdir disk
mount /dev/vda disk
cat >writes <<'END'
in_cgroup theirs dd if=/dev/zero of=disk/theirs bs=4096 count=300 status=none
in_cgroup ours dd if=/dev/zero of=disk/ours bs=4096 count=100 status=none
sync -f disk
END
run 0 tapster --cgroup ours -c 'sh writes' -e '
    global bytes, pages
    probe kernel.trace("block_rq_complete") { if (($rq->cmd_flags & 0xff) == @const("REQ_OP_WRITE")) bytes += $nr_bytes }
    probe kernel.trace("writeback_single_inode") { if ($inode->i_mode >> 12 == 8) pages += $nr_to_write - $wbc->nr_to_write }'
assert_equal "bytes=$(grep -oP 'wbytes=\K[0-9]+' $cgroups/ours/io.stat) pages=100" "$(xargs <stdout)"
umount disk

# Two cgroups have a network namespace each, and a veth pair joins them.
modprobe veth
for side in ours theirs; do
    start_in_cgroup $side unshare --net sh -c "sysctl -q net.ipv6.conf.default.disable_ipv6=1; : >$side.ready; exec sleep 1000"
    printf '#!/bin/sh\nexec nsenter -t %d -n in_cgroup %s "$@"\n' $! $side >bin/$side
    chmod +x bin/$side
    wait_for test -e $side.ready
done
ours ip link add eth0 address 02:00:00:00:00:01 type veth peer name eth0 address 02:00:00:00:00:02 netns $!
for side in ours:1:2 theirs:2:1; do
    IFS=: read -r side own peer <<<"$side"
    "$side" ip -batch - <<END
link set eth0 up
address add 10.9.0.$own/24 dev eth0
neighbour add 10.9.0.$peer lladdr 02:00:00:00:00:0$peer dev eth0
END
done
wait_for sh -c 'ours ip link show eth0 | grep -q "state UP" && theirs ip link show eth0 | grep -q "state UP"'

# Each ping is answered in a softirq of the sender, which belongs to the other cgroup.
cat >traffic <<'END'
theirs ping -q -c 5 -i 0.01 -s 1000 10.9.0.1 >/dev/null
ours bash -c 'for i in 1 2 3; do true </dev/tcp/10.9.0.2/1; done' 2>/dev/null
theirs bash -c 'true </dev/tcp/10.9.0.1/1' 2>/dev/null
ours cat /proc/net/dev >counters
END
run 0 tapster --cgroup ours -c 'sh traffic' -e '
    global received, sent, refused
    probe netdev.receive { received++ }
    probe netdev.transmit { sent++ }
    probe kernel.trace("inet_sock_set_state") { if ($oldstate == @const("TCP_SYN_SENT")) refused++ }'
assert_empty stderr
assert_equal "$(awk '/eth0/ { print "received=" $3, "sent=" $11, "refused=3" }' counters)" "$(xargs <stdout)"

# On the host's network, nothing says whose an arriving packet is. Its socket still does.
mkdir $cgroups/plain
echo "in_cgroup plain bash -c 'true </dev/tcp/127.0.0.1/1'; bash -c 'true </dev/tcp/127.0.0.1/1'; true" >traffic
run 0 tapster --cgroup plain -c 'sh traffic' -e '
    global received, refused
    probe netdev.receive { received++ }
    probe kernel.trace("inet_sock_set_state") { if ($oldstate == @const("TCP_SYN_SENT")) refused++ }'
assert_match stdout '^refused=1$'
assert_match stdout '^received=0$'
assert_match stderr ' 4 hits left out because the kernel does not say which cgroup they served'
