/* What a handler needs to know of the kernel in order to find a page that the process has not mapped yet
 * (runtime/lib/absent_pages.c). This header is also compiled for BPF. */
#pragma once

#include <stdint.h>

/* MEMBER(name, structure, path) */
#define MEMORY_LAYOUT_MEMBERS(MEMBER)                                 \
    MEMBER(task_mm, "task_struct", "mm")                              \
    MEMBER(mm_areas, "mm_struct", "mm_mt.ma_root")                    \
    MEMBER(mm_page_table, "mm_struct", "pgd")                         \
    MEMBER(area_start, "vm_area_struct", "vm_start")                  \
    MEMBER(area_end, "vm_area_struct", "vm_end")                      \
    MEMBER(area_flags, "vm_area_struct", "vm_flags")                  \
    MEMBER(area_operations, "vm_area_struct", "vm_ops")               \
    MEMBER(area_first_page, "vm_area_struct", "vm_pgoff")             \
    MEMBER(area_file, "vm_area_struct", "vm_file")                    \
    MEMBER(operations_map_pages, "vm_operations_struct", "map_pages") \
    MEMBER(file_cache, "file", "f_mapping")                           \
    MEMBER(cache_inode, "address_space", "host")                      \
    MEMBER(cache_root, "address_space", "i_pages.xa_head")            \
    MEMBER(inode_size, "inode", "i_size")                             \
    MEMBER(node_shift, "xa_node", "shift")                            \
    MEMBER(node_slots, "xa_node", "slots")                            \
    MEMBER(folio_flags, "folio", "flags")                             \
    MEMBER(folio_cache, "folio", "mapping")                           \
    MEMBER(folio_index, "folio", "index")

struct memory_layout {
#define MEMBER_OFFSET(name, ...) uint64_t name;
    MEMORY_LAYOUT_MEMBERS(MEMBER_OFFSET)
#undef MEMBER_OFFSET
    uint64_t area_userfaults; /* 0 in a kernel without userfaultfd */
    uint64_t page_struct_size, uptodate_flag;
    uint64_t page_structs;  /* the address of the first struct page */
    uint64_t physical_mask; /* the bits of a page table entry that hold the physical address */
    uint64_t table_levels;
    uint64_t direct_map; /* where the kernel maps physical memory; 0 unless all other fields are known */
};
