/* Finds the memory area (vm_area_struct) of a process that holds an address. BPF only.
 *
 * bpf_find_vma works only once in a handler that runs with interrupts off, so this code reads the kernel's
 * maple tree of areas itself, without a lock. The tree may change meanwhile, so callers check the area's
 * bounds. */
#pragma once

#include "runtime/lib/lib.h"

/* A node of the kernel's lib/maple_tree.c holds a parent word, n pivots and n + 1 slots. The node's type is
 * in the low bits of the pointer to it. */
enum {
    MOST_TREE_LEVELS = 8,
    NODE_BYTES = 256,
    NODE_TYPE_SHIFT = 3,
    NODE_TYPE_MASK = 15,
    NODE_LEAF = 1,
    NODE_WITH_GAPS = 3,
    PIVOTS = 15,
    PIVOTS_WITH_GAPS = 9,
};

/* Returns the word at a kernel address, or 0 if it cannot be read. load_kernel_word() is faster on newer
 * kernels, but uses a call frame. */
INLINE word kernel_word(word address) {
    word value;
    bpf_probe_read_kernel(&value, sizeof value, (const void *)address);
    return value;
}

INLINE bool is_leaf_node(word entry) {
    return (entry >> NODE_TYPE_SHIFT & NODE_TYPE_MASK) == NODE_LEAF;
}

/* Takes one step down the tree, which from a leaf leads to a vm_area_struct or 0. `node` has room for
 * NODE_BYTES. Lowers `last_address` to the end of the range that it enters. */
INLINE word descend_areas(word entry, word address, volatile word *node, volatile word *last_address) {
    if (bpf_probe_read_kernel((void *)node, NODE_BYTES, (const void *)(entry & -NODE_BYTES)))
        return 0;
    word pivots = (entry >> NODE_TYPE_SHIFT & NODE_TYPE_MASK) == NODE_WITH_GAPS ? PIVOTS_WITH_GAPS : PIVOTS;
    word index = 0;
    for (; index < PIVOTS; index++) {
        word pivot = node[1 + index];
        if (index == pivots || (index && !pivot))
            break;
        if (pivot >= address) {
            *last_address = pivot;
            break;
        }
    }
    return node[1 + pivots + index];
}
