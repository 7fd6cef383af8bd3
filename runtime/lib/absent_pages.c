/* Reads user memory that is not mapped yet, without taking a page fault. BPF only.
 *
 * A page that a process has not touched yet, such as that of a string constant, is nearly always in the page
 * cache. This file finds the page as the fault handler would, and reads it through the kernel's direct map.
 * It holds no lock and no reference, so a copy is valid only if a second search finds the same page. */
#include "runtime/arch/page_tables.h"
#include "runtime/lib/areas.h"
#include "runtime/lib/sink.h"

#define LAYOUT (&CONTROL->memory_layout)
#define UNKNOWN_ENTRY (~(word)0)

enum {
    MOST_PAGES_COPIED = MAX_EXCHANGE_LENGTH / PAGE_BYTES + 1,
    AREA_IS_READABLE = 3, /* VM_READ or VM_WRITE, which implies it */
    PAGE_OF_ZEROES = 1,   /* returned instead of a page's address */
};

/* The page cache is an XArray. An entry tagged XARRAY_INTERNAL points to a node, or if it is small, holds the
 * number of a sibling slot. */
enum {
    XARRAY_TAG_MASK = 3,
    XARRAY_INTERNAL = 2,
    XARRAY_SLOTS = 64,
    XARRAY_LAST_SIBLING = (XARRAY_SLOTS - 1) << 2 | XARRAY_INTERNAL,
    MOST_XARRAY_LEVELS = 6,
    MOST_FOLIO_PAGES = 512,
};

/* Each step function goes one level down a tree. They are global so that the verifier checks each once, and
 * not once for each level. That checking is most of what this file adds to the start of a run. */
word area_step(word slot, word entry, word address);
word page_table_step(word entry, word address, word shift);
word cache_step(word entry, word index);
word page_behind(word slot, word address);

ROUTINE_FUNCTION word area_step(word slot, word entry, word address) {
    word last_address;
    struct node {
        word words[NODE_BYTES / sizeof(word)];
    } *node = TEXT_WORK(struct node, slot);
    return descend_areas(entry, address, node->words, &last_address);
}

INLINE word area_holding(word slot, word mm, word address) {
    word entry = kernel_word(mm + LAYOUT->mm_areas);
    for (int level = 0; level < MOST_TREE_LEVELS; level++) {
        bool is_leaf = is_leaf_node(entry);
        entry = area_step(slot, entry, address);
        if (is_leaf)
            break;
    }
    return entry;
}

INLINE word table_entry(word table, word address, word shift) {
    word entry;
    const word *slot = (const word *)table + (address >> shift) % TABLE_ENTRIES;
    return bpf_probe_read_kernel(&entry, sizeof entry, slot) ? UNKNOWN_ENTRY : entry;
}

ROUTINE_FUNCTION word page_table_step(word entry, word address, word shift) {
    if (!leads_to_table(entry))
        return entry_for_next_level(entry, address, ((word)1 << shift) * (TABLE_ENTRIES - 1));
    return table_entry(LAYOUT->direct_map + (entry & LAYOUT->physical_mask), address, shift);
}

/* The top table need not start a page: with 52 address bits, arm64's has only 16 entries. */
INLINE word page_table_entry(word mm, word address) {
    word levels = LAYOUT->table_levels;
    word entry = table_entry(kernel_word(mm + LAYOUT->mm_page_table), address,
                             PAGE_SHIFT + (levels - 1) * TABLE_SHIFT);
    if (levels == 5)
        entry = page_table_step(entry, address, PAGE_SHIFT + 3 * TABLE_SHIFT);
    if (levels >= 4)
        entry = page_table_step(entry, address, PAGE_SHIFT + 2 * TABLE_SHIFT);
    entry = page_table_step(entry, address, PAGE_SHIFT + TABLE_SHIFT);
    return page_table_step(entry, address, PAGE_SHIFT);
}

INLINE bool is_internal(word entry) {
    return (entry & XARRAY_TAG_MASK) == XARRAY_INTERNAL;
}

INLINE word shift_of(word node) {
    return kernel_word(node - XARRAY_INTERNAL + LAYOUT->node_shift) % 64;
}

/* Goes one level down the XArray. An entry that is not a node is returned unchanged. */
ROUTINE_FUNCTION word cache_step(word entry, word index) {
    if (!is_internal(entry))
        return entry;
    word slots = entry - XARRAY_INTERNAL + LAYOUT->node_slots;
    entry = kernel_word(slots + (index >> shift_of(entry)) % XARRAY_SLOTS * sizeof(word));
    bool is_sibling = entry <= XARRAY_LAST_SIBLING && is_internal(entry);
    return is_sibling ? kernel_word(slots + (entry >> 2) * sizeof(word)) : entry;
}

/* Returns the direct-map address of a file's page, or 0 if the page has not been read from the disk. */
INLINE word page_of_folio(word cache, word index, word folio) {
    const struct memory_layout *layout = LAYOUT;
    word within = index - kernel_word(folio + layout->folio_index);
    if (folio & XARRAY_TAG_MASK || within >= MOST_FOLIO_PAGES ||
        kernel_word(folio + layout->folio_cache) != cache ||
        !(kernel_word(folio + layout->folio_flags) & layout->uptodate_flag))
        return 0;
    return layout->direct_map +
           ((folio - layout->page_structs) / layout->page_struct_size + within) * PAGE_BYTES;
}

INLINE word cache_entry(word cache, word index) {
    word entry = kernel_word(cache + LAYOUT->cache_root);
    if (is_internal(entry) ? index >> shift_of(entry) >= XARRAY_SLOTS : index > 0)
        return 0;
    for (int level = 0; level < MOST_XARRAY_LEVELS; level++)
        entry = cache_step(entry, index);
    return entry;
}

/* Returns the page that a read of the address would get, or 0 if that cannot be known without I/O. */
ROUTINE_FUNCTION word page_behind(word slot, word address) {
    const struct memory_layout *layout = LAYOUT;
    word mm = kernel_word(bpf_get_current_task() + layout->task_mm);
    word area = area_holding(slot, mm, address);
    word start = kernel_word(area + layout->area_start);
    if (address < start || address >= kernel_word(area + layout->area_end) ||
        !(kernel_word(area + layout->area_flags) & AREA_IS_READABLE))
        return 0;

    /* NUMA balancing makes pages inaccessible in order to learn who uses them, and such a page can be read.
     * Any other entry may refer to a private copy, such as one in swap, so the file's page could be the wrong
     * one. */
    word entry = page_table_entry(mm, address);
    if (entry != UNKNOWN_ENTRY && has_inaccessible_page(entry))
        return layout->direct_map + (frame_bits(entry) & layout->physical_mask);
    if (entry || (layout->area_userfaults && kernel_word(area + layout->area_userfaults)))
        return 0;

    word operations = kernel_word(area + layout->area_operations);
    if (!operations)
        return PAGE_OF_ZEROES;
    /* A file that has map_pages lets the kernel map whatever is in its cache. Devices lack it. */
    if (!kernel_word(operations + layout->operations_map_pages))
        return 0;
    word cache = kernel_word(kernel_word(area + layout->area_file) + layout->file_cache);
    word index = kernel_word(area + layout->area_first_page) + (address - start) / PAGE_BYTES;
    word size = kernel_word(kernel_word(cache + layout->cache_inode) + layout->inode_size);
    return index * PAGE_BYTES < size ? page_of_folio(cache, index, cache_entry(cache, index)) : 0;
}

/* Another thread may map the page during the search, so the plain read is tried again at the end. */
INLINE bool copy_within_page(word slot, void *to, word address, word size) {
    if (!bpf_probe_read_user(to, size, (const void *)address))
        return true;
    if (!address || !LAYOUT->direct_map)
        return false;
    word page = page_behind(slot, address);
    order_accesses();
    /* A read that fails leaves zeroes. */
    bool is_copied = !bpf_probe_read_kernel(to, size, (const void *)(page + address % PAGE_BYTES)) ||
                     page == PAGE_OF_ZEROES;
    order_accesses();
    if (is_copied && page_behind(slot, address) == page)
        return true;
    return !bpf_probe_read_user(to, size, (const void *)address);
}

ROUTINE_FUNCTION word copy_user_memory(word slot, word to, word address, word size) {
    word copied = 0;
    for (int page = 0; page < MOST_PAGES_COPIED && copied < size; page++) {
        word part = at_most(size - copied, PAGE_BYTES - (address + copied) % PAGE_BYTES);
        if (!copy_within_page(slot, heap_at(to + copied), address + copied, at_most(part, PAGE_BYTES)))
            break;
        copied += part;
    }
    return copied;
}
