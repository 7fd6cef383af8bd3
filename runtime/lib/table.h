/* What the routines for arrays share. */
#pragma once

#include "compiler/abi/table.h"
#include "runtime/lib/lib.h"

#define TABLE(ref) HEAP(struct table, ref)
#define ENTRY(ref) HEAP(struct table_entry, ref)

_Static_assert(HEAP_MAX_SIZE / (TABLE_VALUE + sizeof(word)) <= MOST_REPEATS,
               "one repeat() can visit every entry of a table");
