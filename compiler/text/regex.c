/* Turns an NFA into a DFA (compiler/abi/regex.h) by the subset construction.
 *
 * A state of the DFA is a set of "threads": the NFA nodes that the input so far can lead to. With captures, a
 * state keeps its threads in order of preference, and ranks them by where their match began. Once a thread
 * accepts, the threads that began later are dropped and no new ones begin. So the last acceptance is that of
 * the leftmost longest match. */
#include "compiler/text/regex.h"

#include "compiler/abi/regex.h"
#include "compiler/base/dictionary.h"
#include "compiler/text/nfa.h"

#include <stdlib.h>
#include <string.h>

enum {
    MAX_STATES = 10000,
    MAX_ORIGINS = 256 * 1024,
    MAX_EFFORT = 20 * 1000 * 1000, /* threads and nodes visited */
};

struct thread {
    unsigned node, rank;
};

struct state {
    struct thread *threads;
    unsigned thread_count;
    unsigned accepting; /* 1 + the index of the accepting thread, or 0 */
    bool at_start, has_matched;
    unsigned id;
};

struct builder {
    struct arena *arena;
    struct nfa nfa;
    struct regex_table *header;
    uint8_t sample[256]; /* a byte of each class */

    VECTOR(struct state *) states;
    VECTOR(uint16_t) transitions;
    VECTOR(uint32_t) transition_origins; /* indexes into `origins` */
    VECTOR(word) origins;
    struct dictionary known_states, known_origins;
    size_t effort;

    /* The state that is being built. */
    struct state draft;
    word *draft_origins;
    bool at_end;
    unsigned *visited, visit; /* a node was reached already if its entry is `visit` */
    char *key;
};

/* Bytes share a class if no part of the pattern tells them apart. */
static void find_classes(struct builder *builder) {
    uint8_t *class_of = builder->header->class_of;
    memset(class_of + 1, 1, 255);
    unsigned count = 2;
    vector_each (node, &builder->nfa.nodes) {
        if (node->kind != NFA_BYTE)
            continue;
        uint8_t renumbered[256][2] = {0};
        count = 1;
        for (unsigned byte = 1; byte < 256; byte++) {
            uint8_t *class = &renumbered[class_of[byte]][byte_set_has(node->bytes, byte)];
            if (!*class)
                *class = count++;
            class_of[byte] = *class;
        }
    }
    builder->header->class_count = count;
    for (unsigned byte = 0; byte < 256; byte++)
        builder->sample[class_of[byte]] = byte;
}

/* Adds to the draft the threads that node `index` leads to without input, in order of preference. */
static void follow(struct builder *builder, unsigned index, unsigned rank, word origin) {
    if (builder->visited[index] == builder->visit)
        return;
    builder->visited[index] = builder->visit;
    builder->effort++;
    const struct nfa_node *node = &builder->nfa.nodes.items[index];
    struct state *draft = &builder->draft;
    if (node->kind == NFA_FORK) {
        follow(builder, node->next, rank, origin);
        follow(builder, node->other, rank, origin);
    } else if (node->kind == NFA_TAG) {
        follow(builder, node->next, rank, origin | (word)1 << node->tag);
    } else if (node->kind == NFA_START) {
        if (draft->at_start)
            follow(builder, node->next, rank, origin);
    } else if (node->kind == NFA_END && builder->at_end) {
        follow(builder, node->next, rank, origin);
    } else if (node->kind == NFA_ACCEPT || !builder->at_end) {
        builder->draft_origins[draft->thread_count] = origin;
        draft->threads[draft->thread_count++] = (struct thread){index, rank};
        if (node->kind == NFA_ACCEPT)
            draft->accepting = draft->thread_count;
    }
}

static void begin_draft(struct builder *builder, bool at_start, bool at_end, bool has_matched) {
    builder->draft =
        (struct state){.threads = builder->draft.threads, .at_start = at_start, .has_matched = has_matched};
    builder->at_end = at_end;
    builder->visit++;
}

/* Writes a number into a dictionary key, which can hold no NUL. */
static char *encode(char *key, word number) {
    for (; number >= 64; number /= 64)
        *key++ = (char)(128 + number % 64);
    *key++ = (char)(64 + number);
    *key = '\0';
    return key;
}

static unsigned add_state(struct builder *builder, const struct state *model) {
    struct state *state = arena_copy(builder->arena, model, sizeof(*model));
    state->threads = arena_copy(builder->arena, model->threads, model->thread_count * sizeof(struct thread));
    state->id = builder->states.count;
    vector_push(builder->arena, &builder->states, state);
    return state->id;
}

static int compare_threads(const void *left, const void *right) {
    return (int)((const struct thread *)left)->node - (int)((const struct thread *)right)->node;
}

/* Drops the threads that can no longer win, and closes the gaps between ranks. */
static void settle_ranks(struct state *draft) {
    if (draft->accepting) {
        draft->has_matched = true;
        while (draft->threads[draft->thread_count - 1].rank > draft->threads[draft->accepting - 1].rank)
            draft->thread_count--;
    }
    unsigned old_rank = draft->threads[0].rank, new_rank = 0;
    for (unsigned index = 0; index < draft->thread_count; index++) {
        new_rank += draft->threads[index].rank != old_rank;
        old_rank = draft->threads[index].rank;
        draft->threads[index].rank = new_rank;
    }
}

/* Returns the id of the state that the draft describes, adding one if need be. */
static unsigned finish_draft(struct builder *builder) {
    struct state *draft = &builder->draft;
    bool captures = builder->nfa.group_count;
    if (!draft->thread_count)
        return REGEX_DEAD;
    if (captures)
        settle_ranks(draft);
    else if (draft->accepting)
        return REGEX_MATCHED;
    else
        qsort(draft->threads, draft->thread_count, sizeof(struct thread), compare_threads);

    char *key = encode(builder->key, draft->at_start * 2 + draft->has_matched);
    for (unsigned index = 0; index < draft->thread_count; index++)
        key = encode(encode(key, draft->threads[index].node), captures ? draft->threads[index].rank : 0);
    const struct state *known = dictionary_get(&builder->known_states, builder->key);
    if (known)
        return known->id;
    unsigned id = add_state(builder, draft);
    dictionary_put(builder->arena, &builder->known_states, arena_strdup(builder->arena, builder->key),
                   builder->states.items[id]);
    return id;
}

/* Stores the origins of the draft's threads, and returns their index in `origins`. An origin (REGEX_ORIGIN)
 * tells which thread of the previous state a thread continues, and which tags it has passed. Transitions with
 * the same origins share one copy. */
static uint32_t keep_origins(struct builder *builder) {
    unsigned count = builder->draft.thread_count;
    if (!builder->nfa.group_count || !count)
        return 0;
    char *key = builder->key;
    for (unsigned index = 0; index < count; index++)
        key = encode(key, builder->draft_origins[index]);
    uint32_t *first = dictionary_get(&builder->known_origins, builder->key);
    if (!first) {
        first = arena_new(builder->arena, uint32_t);
        *first = builder->origins.count;
        dictionary_put(builder->arena, &builder->known_origins, arena_strdup(builder->arena, builder->key),
                       first);
        for (unsigned index = 0; index < count; index++)
            vector_push(builder->arena, &builder->origins, builder->draft_origins[index]);
    }
    return *first;
}

static void add_transition(struct builder *builder, const struct state *from, unsigned class) {
    bool at_end = class == REGEX_END_CLASS;
    begin_draft(builder, at_end && from->at_start, at_end, from->has_matched);
    for (unsigned index = 0; index < from->thread_count; index++) {
        struct thread thread = from->threads[index];
        const struct nfa_node *node = &builder->nfa.nodes.items[thread.node];
        if (at_end)
            follow(builder, thread.node, thread.rank, REGEX_ORIGIN(index, 0));
        else if (node->kind == NFA_BYTE && byte_set_has(node->bytes, builder->sample[class]))
            follow(builder, node->next, thread.rank, REGEX_ORIGIN(index, 0));
    }
    if (from->thread_count && !at_end && !from->has_matched)
        follow(builder, builder->nfa.start, NFA_MAX_NODES, 0);
    builder->effort += 1 + from->thread_count;
    vector_push(builder->arena, &builder->transitions, finish_draft(builder));
    vector_push(builder->arena, &builder->transition_origins, keep_origins(builder));
}

static size_t padded(size_t size) {
    return (size + 7) / 8 * 8;
}

static struct blob pack_table(struct builder *builder, struct arena *arena) {
    bool captures = builder->nfa.group_count;
    size_t transition_count = builder->transitions.count;
    size_t accepting = padded(sizeof(struct regex_table) + transition_count * sizeof(uint16_t));
    size_t origin_offsets = accepting + padded(builder->states.count * sizeof(uint16_t));
    size_t origins = origin_offsets + padded(transition_count * sizeof(uint32_t));
    size_t size = captures ? origins + builder->origins.count * sizeof(word) : accepting;

    char *bytes = arena_alloc(arena, size);
    struct regex_table *table = (struct regex_table *)bytes;
    *table = *builder->header;
    memcpy(table->transitions, builder->transitions.items, transition_count * sizeof(uint16_t));
    if (captures) {
        table->group_count = builder->nfa.group_count;
        table->accepting = accepting;
        table->origins = origin_offsets;
        table->start_origins = origins;
        vector_each (state, &builder->states)
            ((uint16_t *)(bytes + accepting))[(*state)->id] = (*state)->accepting;
        for (size_t index = 0; index < transition_count; index++)
            ((uint32_t *)(bytes + origin_offsets))[index] =
                origins + builder->transition_origins.items[index] * sizeof(word);
        for (size_t index = 0; index < builder->origins.count; index++)
            ((word *)(bytes + origins))[index] = builder->origins.items[index];
    }
    return (struct blob){bytes, size};
}

static const char *build_dfa(struct builder *builder) {
    enum {
        MOST_KEY_BYTES_PER_THREAD = 11
    };
    struct arena *arena = builder->arena;
    size_t node_count = builder->nfa.nodes.count;
    builder->header = arena_new(arena, struct regex_table);
    builder->draft.threads = arena_array(arena, struct thread, node_count);
    builder->draft_origins = arena_array(arena, word, node_count);
    builder->visited = arena_array(arena, unsigned, node_count);
    builder->key = arena_alloc(arena, (node_count + 1) * MOST_KEY_BYTES_PER_THREAD);
    find_classes(builder);

    add_state(builder, &builder->draft); /* REGEX_DEAD */
    add_state(builder, &builder->draft); /* REGEX_MATCHED */
    begin_draft(builder, true, false, false);
    follow(builder, builder->nfa.start, 0, 0);
    builder->header->start_state = finish_draft(builder);
    keep_origins(builder);

    for (size_t id = 0; id < builder->states.count; id++) {
        if (builder->states.count > MAX_STATES || builder->origins.count > MAX_ORIGINS ||
            builder->effort > MAX_EFFORT)
            return "the pattern is too complex: split it, or lower its repeat counts";
        for (unsigned class = 0; class < builder->header->class_count; class ++)
            add_transition(builder, builder->states.items[id], class);
    }
    return NULL;
}

const char *compile_regex(struct arena *arena, const char *pattern, bool captures, struct blob *table) {
    struct arena scratch = {0};
    struct builder builder = {.arena = &scratch};
    const char *error = build_nfa(&scratch, pattern, captures, &builder.nfa);
    if (!error)
        error = build_dfa(&builder);
    if (error)
        error = arena_strdup(arena, error);
    else
        *table = pack_table(&builder, arena);
    arena_free(&scratch);
    return error;
}
