# shellcheck shell=bash disable=SC2154
# slab-rates.stp counts the messages that are sent to a queue, and kernel-leaks.stp those that stay in it, even if they
# are freed outside the cgroup that it watches.
# shellcheck source=testsuite/lib/containers.sh
. "$TOP/testsuite/lib/containers.sh"
trap 'ipcrm -Q 0x7a95; remove_cgroups' EXIT

# assert_count LEAST MOST ROW_TEST: adds up the rows that pass. The kernel skips a hit that interrupts or preempts the
# same handler, so the sum may be off by as many hits as tapster reports to be lost.
assert_count() {
    python3 -IS - "$@" <<'END'
import json, sys
records = [json.loads(line) for line in open("stdout")]
lost = sum(count for cause, count in records[-1]["counts"].items() if cause != "no_owner")
rows = [r["fields"] for r in records if r["type"] == "row" and eval(sys.argv[3], {}, r["fields"])]
assert int(sys.argv[1]) - lost <= sum(row["count"] for row in rows) <= int(sys.argv[2]) + lost, (rows, lost)
assert all(row["bytes"] == 2048 * row["count"] for row in rows), rows
END
}

# The start of a program may take a few objects of the same size.
run 0 tapster "${PATIENT[@]}" --format=json --example slab-rates -G top=1000 -c 'use_memory send' \
    -E 'probe slab.allocate { if (!bytes) error("an empty object counts") }'
assert_count 500 999 'cache == "kmalloc" and object_bytes == 2048'

ipcrm -Q 0x7a95
mkdir $cgroups/sender
start_tracing "${PATIENT[@]}" --format=json --example kernel-leaks -G top=1000 -G cache=kmalloc --cgroup /sender
in_cgroup sender use_memory send
use_memory receive
kill "$tracer"
wait "$tracer"
assert_count 300 300 '"msgsnd" in stack and bytes == 2048 * count'
