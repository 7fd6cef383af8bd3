/* What the routines for arrays share. */
#pragma once

#include "compiler/abi/table.h"
#include "runtime/lib/lib.h"

#define TABLE(ref) HEAP(struct table, ref)
#define ENTRY(ref) HEAP(struct table_entry, ref)

/* The largest heap has room for more entries than one repeat() has steps, but not for twice as many. */
enum {
    ROUNDS_FOR_EVERY_ENTRY = 2
};
