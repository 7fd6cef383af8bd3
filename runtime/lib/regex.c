/* Runs the DFA of a regular expression (compiler/abi/regex.h).
 *
 * A "position" counts the inputs consumed: the subject's bytes, then its end. Finding groups takes a walk
 * forward and then one back, which needs the states passed. These are stored in the slot's buffer for the
 * match subject, which has room for the state at every even position. The state at an odd position is
 * recomputed with one transition. */
#include "compiler/abi/regex.h"

#include "runtime/lib/sink.h"

struct match {
    word group_count;                /* 0 if nothing has matched */
    uint32_t bounds[REGEX_TAG_BITS]; /* by tag */
    word found_tags;
};

struct walk {
    word table, text, length;
    word state;
    word trail;            /* ref of the states passed */
    word position, thread; /* of the last accepting state, then of the walk back; `thread` counts from 1 */
    word new_tags;
};

INLINE struct match *match_of(word slot) {
    return SLOT_WORK(struct match, slot, match_work);
}

INLINE const struct regex_table *table_of(const struct walk *walk) {
    return HEAP_ALIGNED(struct regex_table, walk->table);
}

/* The index of the transition that leaves `state` at `position`. */
INLINE word transition_from(const struct walk *walk, word state, word position) {
    const struct regex_table *table = table_of(walk);
    word class = REGEX_END_CLASS;
    if (position < walk->length)
        class = table->class_of[*HEAP(uint8_t, walk->text + position)];
    return state * table->class_count + class;
}

INLINE word next_state(const struct walk *walk, word state, word position) {
    word transitions = walk->table + offsetof(struct regex_table, transitions);
    return *HEAP(uint16_t, transitions + transition_from(walk, state, position) * sizeof(uint16_t));
}

INLINE struct walk *start_walk(word slot, word string, word table) {
    struct walk *walk = TEXT_WORK(struct walk, slot);
    walk->table = table;
    walk->text = text_of(string);
    walk->length = length_of(string);
    walk->state = table_of(walk)->start_state;
    return walk;
}

static long match_step(word index, const word *slot) {
    struct walk *walk = TEXT_WORK(struct walk, *slot);
    if (walk->state <= REGEX_MATCHED)
        return 1;
    walk->state = next_state(walk, walk->state, (uint32_t)index);
    return 0;
}

ROUTINE_FUNCTION word regex_match(word slot, word string, word table) {
    struct walk *walk = start_walk(slot, string, table);
    repeat(walk->length + 1, match_step, slot);
    return walk->state == REGEX_MATCHED;
}

static long forward_step(word index, const word *slot) {
    struct walk *walk = TEXT_WORK(struct walk, *slot);
    word position = (uint32_t)index, state = walk->state;
    if (state == REGEX_DEAD)
        return 1;
    if (position % 2 == 0)
        *HEAP(uint16_t, walk->trail + position) = state;
    word accepting = *HEAP(uint16_t, walk->table + table_of(walk)->accepting + state * sizeof(uint16_t));
    if (accepting) {
        walk->position = position;
        walk->thread = accepting;
    }
    walk->state = next_state(walk, state, position);
    return 0;
}

static long tag_step(word index, const word *slot) {
    struct walk *walk = TEXT_WORK(struct walk, *slot);
    word tags = walk->new_tags >> (uint32_t)index;
    if (tags & 1)
        match_of(*slot)->bounds[at_most((uint32_t)index, REGEX_TAG_BITS - 1)] =
            at_most(walk->position, walk->length);
    return stop_if(tags <= 1);
}

/* The ref of the origins of the threads at the walk's position. */
INLINE word origins_here(const struct walk *walk) {
    if (walk->position == 0)
        return walk->table + table_of(walk)->start_origins;
    word before = walk->position - 1;
    word state = *HEAP(uint16_t, walk->trail + before / 2 * 2);
    if (before % 2)
        state = next_state(walk, state, before - 1);
    word transition = transition_from(walk, state, before);
    return walk->table +
           *HEAP(uint32_t, walk->table + table_of(walk)->origins + transition * sizeof(uint32_t));
}

/* One step of the walk back. For a group that repeats, the last repetition counts, which is the first that
 * this walk finds. */
static long backward_step(word index, const word *slot) {
    (void)index;
    struct walk *walk = TEXT_WORK(struct walk, *slot);
    struct match *match = match_of(*slot);
    word origin = *HEAP_ALIGNED(word, origins_here(walk) + (walk->thread - 1) * sizeof(word));
    walk->thread = (origin >> REGEX_TAG_BITS) + 1;
    walk->new_tags = origin & (((word)1 << REGEX_TAG_BITS) - 1) & ~match->found_tags;
    match->found_tags |= walk->new_tags;
    if (walk->new_tags)
        repeat(REGEX_TAG_BITS, tag_step, *slot);
    walk->position--;
    return stop_if(match->found_tags & 1);
}

ROUTINE_FUNCTION word regex_capture(word slot, word string, word table) {
    word subject = slot + CONTROL->match_subject_offset;
    struct match *match = match_of(slot);
    struct walk *walk = start_walk(slot, string, table);
    match->group_count = match->found_tags = 0;
    walk->trail = subject;
    walk->thread = 0;
    repeat(walk->length + 2, forward_step, slot);
    if (!walk->thread)
        return 0;
    repeat(walk->position + 1, backward_step, slot);
    match->group_count = table_of(walk)->group_count;
    copy_block(subject, string, sizeof(struct string) + walk->length);
    return 1;
}

ROUTINE_FUNCTION word regex_group_count(word slot) {
    return match_of(slot)->group_count;
}

ROUTINE_FUNCTION word regex_group(word slot, word sink, word group) {
    const struct match *match = match_of(slot);
    if (group >= match->group_count || !(match->found_tags >> 2 * group & 1))
        return 0;
    const uint32_t *bounds = match->bounds + 2 * at_most(group, REGEX_MAX_GROUPS - 1);
    word text = text_of(slot + CONTROL->match_subject_offset);
    return count_if_cut(slot, put_bytes(sink, text + bounds[0], bounds[1] - bounds[0]));
}
