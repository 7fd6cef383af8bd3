/* Finds the files in which the kernel miscounts the semaphores of USDT marks. compiler/bpf/semaphores.c
 * corrects the count.
 *
 * The kernel raises a mark's semaphore once for each breakpoint that it sets in a process, and lowers it once
 * for each that it removes. But in a process that starts after the attach, it raises the semaphore only once,
 * in the first writable mapping of that page of the file.
 *
 * This goes wrong if ELF segments share pages of the file, as they do with lld. The count may land in the
 * RELRO segment's copy of the page, so that the mark never fires. The kernel also refuses to remove a
 * breakpoint whose semaphore is already 0. */
#pragma once

#include "compiler/target/executable.h"

typedef VECTOR(uint64_t) linked_address_list;

/* Returns every address at which an ELF segment maps that offset of the file, even if only because it shares
 * the segment's first or last page. Only segments that have all of `flags` count. */
linked_address_list mappings_of_offset(struct arena *arena, const struct image *image, uint64_t offset,
                                       unsigned flags);
/* Whether the kernel would raise the semaphore in a different mapping from the one that the program tests. */
bool is_semaphore_shadowed(struct arena *arena, const struct image *image, uint64_t semaphore_offset);
/* Whether the kernel sets the breakpoint in several mappings, and so lowers the semaphore several times. */
bool is_breakpoint_doubled(struct arena *arena, const struct image *image, uint64_t offset);
/* The addresses of code that runs after the file is mapped and relocated, and before its constructors. There
 * may be none. */
linked_address_list start_addresses(struct arena *arena, struct image *image);
