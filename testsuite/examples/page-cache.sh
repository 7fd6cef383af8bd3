# shellcheck shell=bash
# page-cache.stp tells reads of a cached file from reads of an evicted one, and counts what faults load.
# shellcheck source=testsuite/lib/disk.sh
. "$TOP/testsuite/lib/disk.sh"

mount_blank_disk
run 0 tapster --example page-cache -c 'use_memory cache disk/data' \
    -E 'probe page_cache.read, page_cache.read.return, page_cache.fault, page_cache.fault.return { }'
assert_empty stderr
awk '$1 ~ /^(cold|warm|half)$/ { print $1, $2, $3, $4, $5 }' stdout | sort >counts
assert_file counts <<END
cold 200 0 200 0
half 400 200 200 50
warm 202 202 0 100
END
assert_match stdout '^mapped +0 +0 +0 +- +50$'
