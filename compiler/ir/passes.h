/* Analyses and transformations of one handler's graph. */
#pragma once

#include "compiler/ir/ir.h"

/* Code generation keeps jumps within BPF's 16 bits by cutting between blocks, so none may be long. */
enum {
    LONGEST_BLOCK = 200,
    LARGEST_REGION = 1200, /* instructions; each becomes some 25 of BPF's at worst */
};

/* Lists the reachable blocks, and finds their predecessors and the loop heads. */
void order_blocks(struct arena *arena, struct ir_handler *handler);
/* The same for the order that they have, without the loop heads. */
void number_blocks(struct arena *arena, struct ir_handler *handler);
void find_liveness(struct arena *arena, struct ir_handler *handler);
void divide_regions(struct ir_handler *handler);

/* Leaves the blocks ordered. `may_merge` is false while passes still hold pointers to blocks. */
void simplify(struct arena *arena, struct ir_handler *handler, bool may_merge);
/* Cleans up after share_stable_values, without changing the graph's shape. */
void forward_copies(struct arena *arena, struct ir_handler *handler);
/* Removes tests of the lock whose outcome is known, and lets each path end with only what it needs. */
void trim_endings(struct arena *arena, struct ir_handler *handler);
void trim_stages(struct arena *arena, struct ir_handler *handler);
void share_stable_values(struct arena *arena, struct ir_handler *handler);
/* Lets a hit that finds its lock held on its own CPU go on later, if that is possible and takes no more than
 * *room instructions, which it subtracts. No pass that orders the blocks may follow. */
bool add_deferral(struct arena *arena, struct ir_handler *handler, size_t *room);
/* Sets homes and buffers_offset. */
void assign_homes(struct arena *arena, struct ir_handler *handler);

void make_jump(struct block *block, struct block *target);
