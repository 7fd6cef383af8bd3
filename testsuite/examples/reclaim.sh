# shellcheck shell=bash
# reclaim.stp agrees with a cgroup's own account, when 24 MiB are read through a limit of 8 MiB.

# shellcheck source=testsuite/lib/cgroup.sh
. "$TOP/testsuite/lib/cgroup.sh"
make_small_cgroup
blockdev --flushbufs /dev/vda
echo 'echo $$ >cgroups/small/cgroup.procs; exec dd if=/dev/vda of=/dev/null bs=64k count=384 status=none' >reader

run 0 tapster "$TOP/examples/memory/reclaim.stp" -c 'sh reader'
assert_empty stderr
read -r _ stalls stalled longest scanned file anonymous < <(grep '^dd ' stdout)
# Newer kernels read further ahead than the cgroup holds, and so free some pages several times.
((file >= 4096)) || fail "only $file pages were freed"
assert_equal 0 "$anonymous"
# An allocation that cannot wait meets the limit too.
assert_between "$stalls" $((stalls + 20)) "$(sed -n 's/^max //p' cgroups/small/memory.events)"
assert_between 1 "$stalled" "$longest"
# The kernel adds up its own figures late, in batches for each CPU.
assert_between $((file - 256)) "$file" "$(sed -n 's/^pgsteal //p' cgroups/small/memory.stat)"
# Its figure leaves out the pages that the multi-generational LRU looks at and only moves.
[[ $PLACE == newest ]] && least=$file || least=$scanned
assert_between $((least - 256)) "$scanned" "$(sed -n 's/^pgscan //p' cgroups/small/memory.stat)"
