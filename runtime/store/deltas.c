#include "runtime/store/deltas.h"

#include "runtime/lib/table.h"
#include "runtime/symbols/symbols.h"

#include <stdlib.h>
#include <string.h>

struct delta {
    word entry, first_added_ns;
    size_t position; /* breaks ties */
};

typedef VECTOR(struct delta) delta_list;

static word delta_of(const struct program *program, const struct accumulator *accumulator, word slot,
                     word half) {
    return slot - 2 * program->delta_half_size + half + accumulator->offset;
}

/* This and the functions that call it return false if the totals had no room for something. */
static bool merge_value(word slot, const struct accumulator *accumulator, word total, word delta) {
    if (accumulator->sketch && !sketch_merge(slot, total, accumulator->sketch, delta))
        return false;
    value_merge(slot, total, delta, accumulator->merging);
    return true;
}

static bool collect_scalar(const struct program *program, const struct accumulator *scalar, slot_list slots,
                           word half) {
    bool all_fit = true;
    vector_each (slot, &slots) {
        word delta = delta_of(program, scalar, *slot, half);
        if (!*HEAP(word, delta))
            continue;
        all_fit &= merge_value(program->interpreter_slot, scalar, scalar->totals, delta);
        memset(heap_at(delta), 0, (uint32_t)scalar->merging);
    }
    return all_fit;
}

static int by_first_addition(const void *left, const void *right) {
    const struct delta *a = left;
    const struct delta *b = right;
    if (a->first_added_ns != b->first_added_ns)
        return a->first_added_ns < b->first_added_ns ? -1 : 1;
    return a->position < b->position ? -1 : 1;
}

/* The entries keep their keys and values until the table is next used. */
static void take_entries(struct arena *arena, const struct accumulator *array, word table,
                         delta_list *deltas) {
    for (word entry = TABLE(table)->oldest; entry; entry = ENTRY(entry)->newer)
        vector_push(arena, deltas, (struct delta){entry, ENTRY(entry)->sequence, deltas->count});
    table_clear(0, array->shape, table);
}

static bool add_element(word slot, const struct accumulator *array, word entry) {
    const struct table_shape *shape = SHAPE(array->shape);
    for (uint32_t i = 0; i < shape->key_count; i++) {
        word key = entry + shape->key_offset[i];
        bool is_string = shape->string_keys >> i & 1;
        if (array->long_keys >> i & 1)
            key = symbols_settled_key(key, i);
        HEAP(struct slot, slot)->keys[i] = is_string ? key : *HEAP(word, key);
    }
    word total = table_insert(slot, array->totals_shape, array->totals);
    return total && merge_value(slot, array, total, entry + TABLE_VALUE);
}

static bool collect_array(const struct program *program, const struct accumulator *array, slot_list slots,
                          word half) {
    struct arena scratch = {0};
    delta_list deltas = {0};
    size_t tables = 0;
    vector_each (slot, &slots) {
        word table = delta_of(program, array, *slot, half);
        tables += TABLE(table)->count > 0;
        take_entries(&scratch, array, table, &deltas);
    }
    if (deltas.count && tables > 1 && SHAPE(array->shape)->is_timed)
        qsort(deltas.items, deltas.count, sizeof *deltas.items, by_first_addition);

    bool all_fit = true;
    vector_each (delta, &deltas)
        all_fit &= add_element(program->interpreter_slot, array, delta->entry);
    arena_free(&scratch);
    return all_fit;
}

void deltas_collect(const struct program *program, slot_list slots, word half) {
    vector_each (item, &program->accumulators) {
        const struct accumulator *accumulator = *item;
        bool all_fit =
            (accumulator->shape ? collect_array : collect_scalar)(program, accumulator, slots, half);
        if (!all_fit && CONTROL->state != STATE_FAILED) {
            HEAP(struct slot, program->interpreter_slot)->fault = accumulator->overflow;
            report_fault(program->interpreter_slot);
        }
    }
}
