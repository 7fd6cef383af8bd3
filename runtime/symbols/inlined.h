/* Finds the functions that are inlined at an address of a file. Unlike a table, this reads only what concerns
 * the addresses that are asked about. */
#pragma once

#include "compiler/abi/heap.h"

#include <libelf.h>

enum {
    MOST_INLINED_CALLS = 64
};

struct inlined_call {
    const char *name;
    const char *source; /* of the call, which is in the next function of the list; NULL if unknown */
    word line;
};

struct inlining;

/* Takes the ELF handle over, which may be NULL. The file's DWARF is read only if it is no larger than
 * `most_bytes`. */
struct inlining *open_inlining(Elf *elf, const char *path, size_t most_bytes);
/* `inlining` may be NULL. */
void close_inlining(struct inlining *inlining);
/* The size of the DWARF that is in memory, and of DWARF that was left out as too large. */
size_t inlining_bytes(const struct inlining *inlining);
size_t inlining_refused_bytes(const struct inlining *inlining);
/* Fills `calls`, innermost first, and returns their number. The texts last until the file is closed.
 * Sources cost more, since libdw reads all the lines of a unit to get the names of its files. */
size_t find_inlined_calls(struct inlining *inlining, word file_offset, bool wants_sources,
                          struct inlined_call *calls);
