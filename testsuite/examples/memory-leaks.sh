# shellcheck shell=bash
# on: host guests
# memory-leaks.stp reports what each allocator gave and the program kept, and forgets a child that has exited.

run 0 tapster "${PATIENT[@]}" --example memory-leaks -c 'use_memory heap' -E '
    global blocks_given, heaps_lost
    probe heap.allocate { if (bytes == 1000) blocks_given++ }
    probe heap.free { if (!address) error("free(NULL) counts") }
    probe heap.discard { if (pid() != target()) heaps_lost++ }'
assert_empty stderr
awk '$2 == "bytes" { bytes = $1; blocks = $4; program = $7; getline; print program, $1, blocks, bytes }' stdout >leaks
assert_file leaks <<END
use_memory leak_realloc 1 500000
use_memory leak_malloc 75 75000
use_memory leak_calloc 10 21000
use_memory leak_posix_memalign 1 768
use_memory leak_aligned_alloc 1 640
use_memory leak_memalign 1 384
END
assert_match stdout '^blocks_given=100$'
assert_match stdout '^heaps_lost=1$'
