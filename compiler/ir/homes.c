/* Gives each IR register a home, which is a word in the slot. Registers whose live ranges do not overlap
 * share a home. */
#include "compiler/ir/passes.h"

#include <stdlib.h>

struct life {
    unsigned number, first, last;
};

static void extend(struct life *lives, unsigned number, unsigned position) {
    struct life *life = &lives[number];
    *life = (struct life){number, life->first ? life->first : position, position};
}

static int by_start(const void *a, const void *b) {
    const struct life *left = a;
    const struct life *right = b;
    return left->first != right->first ? (int)left->first - (int)right->first
                                       : (int)left->number - (int)right->number;
}

static struct life *find_lives(struct arena *scratch, const struct ir_handler *handler) {
    struct life *lives = arena_array(scratch, struct life, handler->register_count + 1);
    unsigned position = 0;
    vector_each (block, &handler->blocks) {
        position++;
        vector_each (number, &(*block)->live_in)
            extend(lives, *number, position);
        vector_each (instruction, &(*block)->instructions) {
            extend(lives, instruction->result, ++position);
            for (size_t i = 0; i < MAX_OPERANDS; i++)
                if (instruction->operands[i].kind == OPERAND_REGISTER)
                    extend(lives, (unsigned)instruction->operands[i].value, position);
        }
        for (size_t edge = 0; edge < 2 && (*block)->next[edge]; edge++)
            vector_each (number, &(*block)->next[edge]->live_in)
                extend(lives, *number, position);
    }
    return lives;
}

void assign_homes(struct arena *arena, struct ir_handler *handler) {
    struct arena scratch = {0};
    struct life *lives = find_lives(&scratch, handler);
    qsort(lives, handler->register_count + 1, sizeof *lives, by_start);
    handler->homes = arena_array(arena, unsigned, handler->register_count + 1);
    register_list taken_until = {0};
    for (unsigned i = 0; i <= handler->register_count; i++) {
        if (!lives[i].number)
            continue;
        size_t home = 0;
        while (home < taken_until.count && taken_until.items[home] >= lives[i].first)
            home++;
        if (home == taken_until.count)
            vector_push(&scratch, &taken_until, 0);
        taken_until.items[home] = lives[i].last;
        handler->homes[lives[i].number] = (unsigned)(sizeof(struct slot) + home * sizeof(word));
    }
    handler->buffers_offset = sizeof(struct slot) + taken_until.count * sizeof(word);
    arena_free(&scratch);
}
