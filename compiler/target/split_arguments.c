/* Finds which registers hold a split function's arguments at the start of its part. The part takes only the
 * arguments that it needs, so their order may differ from the source.
 *
 * A register holds an argument if two things are true. The head has the argument in that register at the
 * handover. And the part takes that register as a parameter, so every other caller must fill it too. One path
 * through the code is enough to prove either. */
#include "compiler/target/split_functions.h"
#include "compiler/target/symbol_roles.h"

enum {
    MOST_STEPS = 1000
};

struct path {
    uint64_t next;
    /* For each holder (compiler/arch/decoder.h): which argument it contains, counted from 1 among the
     * argument registers at the start of the walk, or 0 for none. */
    uint8_t holds[NO_HOLDER + 1];
};

struct walk {
    struct arena *arena;
    const struct split_function *function;
    bool takes_narrow_copies;
    VECTOR(struct path) waiting;
    VECTOR(uint64_t) seen;
    struct path path;     /* as it is before the instruction */
    struct cursor cursor; /* at that instruction */
};

static void start_walk(struct walk *walk, uint64_t address) {
    struct path first = {.next = address};
    for (unsigned i = 0; i < ARGUMENT_REGISTERS; i++)
        first.holds[argument_register_number(i)] = i + 1;
    walk->waiting.count = walk->seen.count = 0;
    vector_push(walk->arena, &walk->waiting, first);
}

static bool is_new(struct walk *walk, uint64_t address) {
    vector_each (seen, &walk->seen)
        if (*seen == address)
            return false;
    vector_push(walk->arena, &walk->seen, address);
    return true;
}

static bool take_step(struct walk *walk) {
    while (walk->waiting.count && walk->seen.count < MOST_STEPS) {
        walk->path = walk->waiting.items[--walk->waiting.count];
        walk->cursor.next = walk->path.next;
        if (is_new(walk, walk->path.next) && advance_in_pieces(walk->function, &walk->cursor))
            return true;
    }
    return false;
}

static void forget(struct walk *walk, uint64_t holders) {
    if (holders & HOLDER(DWARF_STACK_POINTER))
        holders |= ALL_STACK_SLOTS;
    for (unsigned holder = 0; holder < NO_HOLDER; holder++)
        if (holders & HOLDER(holder))
            walk->path.holds[holder] = 0;
}

static void queue_successors(struct walk *walk) {
    const struct cursor *cursor = &walk->cursor;
    struct path path = walk->path;
    if (is_jump(cursor) && (path.next = cursor->target))
        vector_push(walk->arena, &walk->waiting, path);
    path.next = cursor->next;
    if (cursor->flow != FLOW_JUMP && cursor->flow != FLOW_RETURN && cursor->flow != FLOW_TRAP)
        vector_push(walk->arena, &walk->waiting, path);
}

/* Whether this is ftrace's call at the start of a kernel function, which preserves all registers. */
static bool calls_ftrace(const struct cursor *cursor) {
    uint64_t end = cursor->next - cursor->start;
    bool is_in_kernel = (int64_t)cursor->address < 0;
    return cursor->flow == FLOW_CALL && is_in_kernel &&
           (end == FTRACE_CALL_END || end == LANDING_PAD_BYTES + FTRACE_CALL_END);
}

/* Returns how many argument registers the part takes at least. If it reads one before setting it, that
 * register and all earlier ones are parameters. */
static unsigned count_parameters(struct walk *walk, uint64_t part) {
    unsigned count = 0;
    for (start_walk(walk, part); take_step(walk); queue_successors(walk)) {
        struct usage usage = usage_of(&walk->cursor);
        for (unsigned holder = 0; holder < NO_HOLDER; holder++)
            if (usage.reads & HOLDER(holder) && walk->path.holds[holder] > count)
                count = walk->path.holds[holder];
        if (!calls_ftrace(&walk->cursor))
            forget(walk, walk->cursor.flow == FLOW_CALL ? ALL_HOLDERS : usage.writes);
    }
    return count;
}

/* Tracks the arguments through one instruction. A call is taken to change only its result, since the head
 * must reload any other register that the call overwrites and the part needs. */
static void follow_copies(struct walk *walk) {
    struct usage usage = usage_of(&walk->cursor);
    const struct path before = walk->path;
    if (!calls_ftrace(&walk->cursor))
        forget(walk, usage.writes);
    for (const struct holder_copy *copy = usage.copies; copy < usage.copies + usage.copy_count; copy++)
        if (copy->to != NO_HOLDER && (copy->is_whole || walk->takes_narrow_copies))
            walk->path.holds[copy->to] = before.holds[copy->from];
}

static bool reaches_handover(struct walk *walk, uint64_t head, const struct function_part *part) {
    for (start_walk(walk, head); take_step(walk); queue_successors(walk)) {
        vector_each (handover, &part->handovers)
            if (handover->address == walk->cursor.address)
                return true;
        follow_copies(walk);
    }
    return false;
}

void trace_arguments(struct arena *arena, const struct split_function *function,
                     const struct function_code *head, struct function_part *part) {
    struct walk walk = {
        .arena = arena, .function = function, .takes_narrow_copies = !has_reshaped_values(part->symbol)};
    unsigned count = count_parameters(&walk, part->address);
    if (!reaches_handover(&walk, head->address, part))
        return;
    for (unsigned i = 0; i < count; i++) {
        unsigned argument = walk.path.holds[argument_register_number(i)];
        if (argument)
            part->arguments[argument - 1] = argument_expression(i);
    }
}
