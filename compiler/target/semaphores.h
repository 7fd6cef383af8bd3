/* The kernel raises a mark's semaphore once for each breakpoint that it sets in a process, and lowers it once
 * for each that it removes. But in a process that starts after the attach, it raises it just once, and in the
 * first writable mapping of the semaphore's page of the file. That goes wrong if segments share pages of the
 * file, as lld's do: the count may land in the RELRO segment's copy, so that the mark never fires, and the
 * kernel later refuses to remove a breakpoint whose semaphore is 0 already.
 *
 * This finds the files that need the count put right, which compiler/bpf/semaphores.c does. */
#pragma once

#include "compiler/target/executable.h"

typedef VECTOR(uint64_t) file_address_list;

/* Each address at which a segment maps that offset of the file, if only as the rest of its first or last
 * page. With `flags`, only in segments that have them. */
file_address_list mappings_of_offset(struct arena *arena, const struct image *image, uint64_t offset,
                                     unsigned flags);
/* Whether the kernel's count would land in another mapping than the one that the program tests. */
bool is_semaphore_shadowed(struct arena *arena, const struct image *image, uint64_t semaphore_offset);
/* Whether the kernel sets the breakpoint in several mappings, and so lowers the semaphore several times. */
bool is_breakpoint_doubled(struct arena *arena, const struct image *image, uint64_t offset);
/* Code that runs once the file is mapped and relocated, and before its constructors. There may be none. */
file_address_list start_addresses(struct arena *arena, struct image *image);
