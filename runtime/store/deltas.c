#include "runtime/store/deltas.h"

#include "runtime/lib/lib.h"
#include "runtime/lib/table.h"
#include "runtime/symbols/symbols.h"

#include <stdlib.h>
#include <string.h>

struct delta {
    word entry, first_added_ns;
    size_t position; /* breaks ties */
};

typedef VECTOR(struct delta) delta_list;

static word block_of(const struct program *program, word slot_index, word epoch) {
    return CONTROL->slots + slot_index * CONTROL->slot_size - (2 - epoch) * program->delta_block_size;
}

/* Only a CPU's first slot has tables. A zeroed one is full, so nested handlers spill. */
static word small_table(const struct program *program, const struct accumulator *array, word cpu,
                        word epoch) {
    return block_of(program, cpu * SLOTS_PER_CPU, epoch) + array->offset;
}

void deltas_open(const struct program *program) {
    vector_each (item, &program->accumulators) {
        const struct accumulator *array = *item;
        for (uint32_t copy = 0; array->is_array && copy < 2 * CONTROL->cpu_count; copy++) {
            struct table *table = TABLE(small_table(program, array, copy / 2, copy % 2));
            *table = array->small;
            table->buckets += copy * array->small_size;
            table->entries += copy * array->small_size;
        }
    }
}

word deltas_flip(void) {
    return __atomic_fetch_xor(&CONTROL->epoch, 1, __ATOMIC_SEQ_CST);
}

void merge_statistics(struct statistic *total, const struct statistic *delta) {
    if (!delta->count)
        return;
    if (!total->count || delta->min < total->min)
        total->min = delta->min;
    if (!total->count || delta->max > total->max)
        total->max = delta->max;
    total->count += delta->count;
    total->sum = (int64_t)((word)total->sum + (word)delta->sum);
}

/* As in squares_add, a sum that overflows stays at the top. */
static void add_squares(struct squares *total, const struct squares *delta) {
    word carry = __builtin_add_overflow(total->low, delta->low, &total->low);
    if (__builtin_add_overflow(total->high, delta->high, &total->high) ||
        __builtin_add_overflow(total->high, carry, &total->high))
        *total = (struct squares){UINT64_MAX, UINT64_MAX};
}

static void add_value(const struct accumulator *accumulator, word total, word delta) {
    size_t offset = 0;
    if (accumulator->is_statistic) {
        merge_statistics(HEAP(struct statistic, total), HEAP(struct statistic, delta));
        offset += sizeof(struct statistic);
    }
    if (accumulator->has_squares) {
        add_squares(HEAP(struct squares, total + offset), HEAP(struct squares, delta + offset));
        offset += sizeof(struct squares);
    }
    for (; offset < accumulator->value_size; offset += sizeof(word))
        *HEAP(word, total + offset) += *HEAP(word, delta + offset);
}

static void collect_scalar(const struct program *program, const struct accumulator *scalar, word epoch) {
    for (word slot = 0; slot < CONTROL->cpu_count * SLOTS_PER_CPU; slot++) {
        word delta = block_of(program, slot, epoch) + scalar->offset;
        add_value(scalar, scalar->totals, delta);
        memset(heap_at(delta), 0, scalar->value_size);
    }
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
        vector_push(
            arena, deltas,
            (struct delta){entry, *HEAP(word, entry + TABLE_VALUE + array->value_size), deltas->count});
    table_clear(0, table);
}

static bool add_element(word slot, const struct accumulator *array, word entry) {
    const struct table *shape = &array->small;
    for (uint32_t i = 0; i < shape->key_count; i++) {
        word key = entry + shape->key_offset[i];
        bool is_string = shape->string_keys >> i & 1;
        if (array->long_keys >> i & 1)
            key = symbols_settled_key(key, i);
        HEAP(struct slot, slot)->keys[i] = is_string ? key : *HEAP(word, key);
    }
    word total = table_insert(slot, array->totals);
    if (total)
        add_value(array, total, entry + TABLE_VALUE);
    return total;
}

static void collect_array(const struct program *program, const struct accumulator *array, word epoch) {
    struct arena scratch = {0};
    delta_list deltas = {0};
    for (word cpu = 0; cpu < CONTROL->cpu_count; cpu++)
        take_entries(&scratch, array, small_table(program, array, cpu, epoch), &deltas);
    take_entries(&scratch, array, array->spill + epoch * sizeof(struct table), &deltas);
    if (deltas.count)
        qsort(deltas.items, deltas.count, sizeof *deltas.items, by_first_addition);

    word slot = program->interpreter_slot;
    bool all_fit = true;
    vector_each (delta, &deltas)
        all_fit &= add_element(slot, array, delta->entry);
    if (!all_fit && CONTROL->state != STATE_FAILED) {
        HEAP(struct slot, slot)->fault = array->overflow;
        report_fault(slot);
    }
    arena_free(&scratch);
}

void deltas_collect(const struct program *program, word epoch) {
    vector_each (accumulator, &program->accumulators)
        ((*accumulator)->is_array ? collect_array : collect_scalar)(program, *accumulator, epoch);
}
