/* Finishes the stacks that handlers deferred, from the bytes that they sent. */
#include "runtime/lib/stack_work.h"
#include "runtime/lib/unwind_rule.h"
#include "runtime/symbols/inside.h"

#include <string.h>

struct stack_copy {
    word start, size;
    const char *bytes;
};

static struct deferred_frames *deferral(struct symbols *symbols, word id) {
    struct deferred_frames *frames = find_by_word(&symbols->kept, FRAME(FRAME_DEFERRED, id));
    if (!frames) {
        frames = arena_new(symbols->arena, struct deferred_frames);
        keep_by_word(symbols, &symbols->kept, FRAME(FRAME_DEFERRED, id), frames);
    }
    return frames;
}

void take_stack_piece(struct symbols *symbols, word id, const word *piece, size_t size) {
    struct deferred_frames *frames = deferral(symbols, id);
    for (size_t i = 0; i < size / sizeof(word); i++)
        vector_push(&frames->stack_memory, &frames->stack, piece[i]);
}

static word read_copy(const void *memory, word address) {
    const struct stack_copy *copy = memory;
    word value = 0;
    if (copy->size && address - copy->start <= copy->size - sizeof value)
        memcpy(&value, copy->bytes + (address - copy->start), sizeof value);
    return value;
}

/* The handler has just told of all the code in the process, so the newest mapping is the right one. */
static word place_of_code(const struct address_space *space, word address) {
    for (size_t i = space ? space->mappings.count : 0; i--;) {
        const struct user_mapping *mapping = &space->mappings.items[i];
        if (mapping->is_code && address >= mapping->start && address < mapping->end)
            return mapping->place + (address - mapping->start);
    }
    return 0;
}

static void add_frame(struct symbols *symbols, struct deferred_frames *frames, word address, word place) {
    vector_push(symbols->arena, &frames->addresses, address);
    vector_push(symbols->arena, &frames->places, place);
}

void take_snapshot(struct symbols *symbols, word id, const struct snapshot_note *note) {
    struct deferred_frames *frames = deferral(symbols, id);
    const struct address_space *space = find_by_word(&symbols->spaces, note->address_space);
    struct unwind_cursor cursor = note->cursor;
    const struct stack_copy copy = {snapshot_start(&cursor), frames->stack.count * sizeof(word),
                                    (const char *)frames->stack.items};
    word place = place_of_code(space, cursor_address(&cursor));
    for (;;) {
        union unwind_rule rule = {row_at(symbols, place, TABLE_UNWIND).value};
        enum step_outcome outcome = step_to_caller(&cursor, rule, read_copy, &copy);
        if (outcome == STEP_AT_END)
            break;
        place = outcome == STEP_TAKEN ? place_of_code(space, cursor_address(&cursor)) : 0;
        if (!place || frames->addresses.count >= note->frames_left) {
            count_loss(0, place ? loss_at_limit(note->limit, MOST_USER_FRAMES) : LOSS_BROKEN_STACK);
            add_frame(symbols, frames, FRAME_CUT, 0);
            break;
        }
        add_frame(symbols, frames, cursor.registers[UNWIND_IP], place + !cursor.was_interrupted);
    }
    arena_free(&frames->stack_memory);
    frames->stack.items = NULL;
    frames->stack.count = frames->stack.capacity = 0;
}

const struct deferred_frames *deferred_frames(struct symbols *symbols, word frame) {
    static word cut = FRAME_CUT;
    static word nowhere;
    static const struct deferred_frames unknown = {.addresses = {&cut, 1, 1}, .places = {&nowhere, 1, 1}};
    const struct deferred_frames *frames = find_by_word(&symbols->kept, frame);
    return frames ? frames : &unknown;
}
