/* Unwinds the stacks that handlers could not finish, from the snapshots of stack memory that they sent. */
#include "runtime/lib/stack_work.h"
#include "runtime/lib/unwind_rule.h"
#include "runtime/symbols/inside.h"

#include <string.h>

struct stack_copy {
    word start, size;
    const char *bytes;
};

void take_stack_piece(struct symbols *symbols, word id, const word *piece, size_t size) {
    const struct kept *pieces = find_kept(symbols, FRAME(KEPT_PIECES, id));
    size_t before = pieces ? pieces->size : 0;
    memcpy((char *)resize_kept(symbols, FRAME(KEPT_PIECES, id), before + size)->words + before, piece, size);
}

static word read_copy(const void *memory, word address) {
    const struct stack_copy *copy = memory;
    word value = 0;
    if (copy->size && address - copy->start <= copy->size - sizeof value)
        memcpy(&value, copy->bytes + (address - copy->start), sizeof value);
    return value;
}

/* The handler has just reported all the code in the process, so the newest mapping is the right one. */
static word file_address_of_code(const struct address_space *space, word address) {
    for (size_t i = space ? space->count : 0; i--;) {
        const struct user_mapping *mapping = &space->mappings[i].mapping;
        if (mapping->is_code && address >= mapping->start && address < mapping->end)
            return mapping->file_address + (address - mapping->start);
    }
    return 0;
}

void take_snapshot(struct symbols *symbols, word id, const struct snapshot_note *note) {
    const struct address_space *space = word_map_get(&symbols->spaces, note->address_space);
    struct unwind_cursor cursor = note->cursor;
    const struct kept *pieces = keep(symbols, FRAME(KEPT_PIECES, id), NULL, 0);
    const struct stack_copy copy = {snapshot_start(&cursor), pieces->size, (const char *)pieces->words};
    struct located_frame frames[MOST_USER_FRAMES + 1];
    size_t count = 0;
    word file_address = file_address_of_code(space, cursor_address(&cursor));
    bool lacks_interpreted_frames = false;
    for (bool is_listed = note->lists_cursor;; is_listed = true) {
        if (symbols->needs & NEED_LANGUAGE_TABLES && !note->has_met_interpreter)
            lacks_interpreted_frames |= runs_interpreted_code(symbols, file_address);
        enum step_outcome outcome =
            leave_frame(symbols, &cursor, file_address, read_copy, &copy, &frames[count]);
        count += is_listed;
        if (outcome == STEP_AT_END || (note->ends_at_limit && count >= note->frames_left))
            break;
        file_address = outcome == STEP_TAKEN ? file_address_of_code(space, cursor_address(&cursor)) : 0;
        if (!file_address || count >= at_most(note->frames_left, MOST_USER_FRAMES)) {
            count_loss(0, file_address ? loss_at_limit(note->limit, MOST_USER_FRAMES) : LOSS_BROKEN_STACK);
            frames[count++] = (struct located_frame){FRAME_CUT, 0};
            break;
        }
    }
    if (lacks_interpreted_frames && (!count || frames[count - 1].address != FRAME_CUT)) {
        count_loss(0, LOSS_EARLY_LOOKUP);
        frames[count++] = (struct located_frame){FRAME_CUT, 0};
    }
    resize_kept(symbols, FRAME(KEPT_PIECES, id), 0);
    keep(symbols, FRAME(FRAME_DEFERRED, id), frames, count * sizeof *frames);
}
