/* Analyses and transformations of one handler's graph. */
#pragma once

#include "compiler/ir/ir.h"

/* A BPF jump has a 16-bit offset. Code generation keeps within that by starting a new function between two
 * blocks, so no block may be long. */
enum {
    LONGEST_BLOCK = 200,
    LARGEST_REGION = 1200, /* in IR instructions; each becomes some 25 BPF instructions at worst */
};

/* Lists the reachable blocks, and finds their predecessors and the loop heads. */
void order_blocks(struct arena *arena, struct ir_handler *handler);
/* Numbers the blocks in their present order, and finds their predecessors. */
void number_blocks(struct arena *arena, struct ir_handler *handler);
void find_liveness(struct arena *arena, struct ir_handler *handler);
void divide_regions(struct ir_handler *handler);

/* Leaves the blocks ordered. `may_merge` is false while passes still hold pointers to blocks. */
void simplify(struct arena *arena, struct ir_handler *handler, bool may_merge);
/* Cleans up after share_stable_values, without changing the graph's shape. */
void forward_copies(struct arena *arena, struct ir_handler *handler);
/* Removes the tests of the lock whose outcome is known, and sends each path to an ending that does only the
 * sending and unlocking that the path needs. */
void trim_endings(struct arena *arena, struct ir_handler *handler);
void trim_stages(struct arena *arena, struct ir_handler *handler);
void share_stable_values(struct arena *arena, struct ir_handler *handler);
/* Adds the code that defers a hit whose lock is held on its own CPU (deferral.c). Returns false if that is
 * impossible or would copy more than `*room` instructions; otherwise it subtracts their number from `*room`.
 * No pass that orders the blocks may follow. */
bool add_deferral(struct arena *arena, struct ir_handler *handler, size_t *room);
/* Sets homes and buffers_offset. */
void assign_homes(struct arena *arena, struct ir_handler *handler);

void make_jump(struct block *block, struct block *target);
