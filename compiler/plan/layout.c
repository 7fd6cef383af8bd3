/* Gives the globals and their locks their refs in the heap, and describes each array in a struct
 * table_shape. */
#include "compiler/plan/plan.h"

#include <sys/param.h>

enum {
    PRIVATE_ROOTS = 16, /* initially, for an array that no BPF code sees */
    SHARED_ROOTS = 4096,
    MOST_SHARED_ROOTS = 1 << 16, /* for an array that is declared larger */
    MOST_DELTA_ROOTS = 1024,
    LEAST_DELTA_ROOTS = 16,
    DELTA_ROOTS_IN_ALL = 1 << 22, /* of all arrays, slots and halves */
    SHARDS_PER_CPU = 64,          /* of a hashed key, so that two CPUs seldom want the same shard */
};

unsigned buckets_offset(const struct variable *global, unsigned histogram) {
    size_t offset = sizeof(struct statistic) + (global->needs_variance ? sizeof(struct squares) : 0);
    for (unsigned i = 0; i < histogram; i++)
        offset += global->histograms.items[i].bucket_count * sizeof(word);
    return (unsigned)offset;
}

unsigned sort_key_offset(const struct variable *global, unsigned percentile) {
    size_t offset = buckets_offset(global, (unsigned)global->histograms.count);
    for (unsigned i = 0; i < percentile; i++)
        offset += global->percentiles.items[i].is_sorted_by ? sizeof(word) : 0;
    return (unsigned)offset;
}

/* A statistic's sketch is not included. */
static unsigned size_of_value(const struct variable *variable) {
    if (variable->type == TYPE_STATISTIC)
        return sort_key_offset(variable, (unsigned)variable->percentiles.count);
    return variable->type == TYPE_STRING ? (unsigned)STRING_SIZE(variable->bound) : sizeof(word);
}

int64_t capacity_of(const struct plan *plan, const struct variable *array) {
    if (array->declaration->capacity)
        return array->declaration->capacity;
    return array->declaration->wraps || plan->options->given.MAXMAPENTRIES
               ? plan->options->limits.MAXMAPENTRIES
               : 0;
}

const char *memory_message(const struct plan *plan, const struct variable *array) {
    if (!array->key_count)
        return arena_printf(plan->arena, "out of memory for '%s'%%;raise -D MAXMEMORY", array->name);
    return arena_printf(
        plan->arena,
        "out of memory for '%s'%%;declare its size, which reserves memory for loops, or raise "
        "-D MAXMEMORY",
        array->name);
}

const char *overflow_message(const struct plan *plan, const struct variable *array) {
    int64_t capacity = capacity_of(plan, array);
    if (array->declaration->capacity)
        return arena_printf(plan->arena,
                            "Array overflow, check size limit (%ld)%%;'%s' is full: declare it larger",
                            capacity, array->name);
    return arena_printf(plan->arena,
                        "Array overflow, check MAXMAPENTRIES%%;'%s' is full at %ld elements: declare its "
                        "size, or raise the limit with -D",
                        array->name, capacity);
}

void check_room(const struct plan *plan, struct location location, const char *what) {
    if (plan->heap.end > HEAP_MAX_SIZE)
        fail_at(plan->diagnostics, location,
                "with %s the script needs %lu MiB of memory before it starts, and the limit is %d MiB", what,
                plan->heap.end >> 20, HEAP_MAX_SIZE >> 20);
}

static unsigned size_of_key(const struct variable *key) {
    return key->type == TYPE_STRING ? MAX(size_of_value(key), sizeof(struct string) + SHORT_KEY_BYTES)
                                    : sizeof(word);
}

/* Sets the offsets of the keys in an entry, and the sizes of entries. The longest key comes last, so that an
 * entry with a short text in that key can be smaller. */
static void lay_out_keys(struct table_shape *shape, const struct variable *keys) {
    static const unsigned text_lengths[ENTRY_SIZE_COUNT] = {32, 160, MAX_EXCHANGE_LENGTH};
    for (unsigned i = 0; i < shape->key_count; i++) {
        shape->string_keys |= (uint32_t)(keys[i].type == TYPE_STRING) << i;
        if (size_of_key(&keys[i]) >= size_of_key(&keys[shape->last_key]))
            shape->last_key = i;
    }
    unsigned offset = TABLE_VALUE + shape->value_size;
    for (unsigned i = 0; i < shape->key_count; i++)
        if (i != shape->last_key) {
            shape->key_offset[i] = offset;
            offset += size_of_key(&keys[i]);
        }
    shape->key_offset[shape->last_key] = offset;
    for (unsigned i = 0; i < ENTRY_SIZE_COUNT; i++)
        shape->entry_sizes[i] =
            offset + MIN(size_of_key(&keys[shape->last_key]), STRING_SIZE(text_lengths[i]));
}

static struct shape add_shape(struct plan *plan, struct table_shape layout) {
    struct shape shape = {arena_copy(plan->arena, &layout, sizeof layout), 0};
    shape.ref = heap_add_data(&plan->heap, shape.layout, sizeof layout);
    if (!layout.is_private) {
        plan->uses_pool = true;
        plan->largest_entry = MAX(plan->largest_entry, layout.entry_sizes[ENTRY_SIZE_COUNT - 1]);
    }
    return shape;
}

static struct table_shape describe_array(const struct plan *plan, const struct variable *array,
                                         size_t roots) {
    const struct storage *storage = &plan->storage[array->index];
    struct table_shape shape = {
        .capacity = (uint32_t)MIN(capacity_of(plan, array), UINT32_MAX),
        .key_count = array->key_count,
        .value_size = storage->value_size,
        .cleared_size = storage->cleared_size,
    };
    shape.root_mask =
        (uint32_t)(shape.capacity ? MIN(roots, power_of_two_from(2 * (size_t)shape.capacity)) : roots) - 1;
    lay_out_keys(&shape, array->keys);
    return shape;
}

static word add_shard_group(struct plan *plan, struct shard_group *shards, size_t index_count,
                            bool is_by_thread) {
    shards->directory = (uint32_t)heap_add_zeroes(&plan->heap, round_up(index_count, SHARDS_PER_PAGE) /
                                                                   SHARDS_PER_PAGE * sizeof(uint32_t));
    word ref = heap_add_data(&plan->heap, shards, sizeof *shards);
    if (is_by_thread)
        vector_push(plan->arena, &plan->program->thread_groups, ref);
    return ref;
}

static unsigned size_of_shard(size_t tables) {
    return (unsigned)round_up(sizeof(struct shard) + tables * TABLE_SIZE(1), SHARD_ALIGNMENT);
}

static void add_group(struct plan *plan, struct lock_group *group) {
    if (!group->is_sharded) {
        group->ref = heap_add_zeroes(&plan->heap, CACHE_LINE);
        return;
    }
    size_t index_count =
        group->is_by_thread
            ? PID_LIMIT
            : power_of_two_from(MAX(SHARDS_PER_PAGE, (size_t)SHARDS_PER_CPU * plan->online_cpus));
    group->index_bits = (unsigned)__builtin_ctzl(index_count);
    group->shards = arena_new(plan->arena, struct shard_group);
    group->shards->shard_size = size_of_shard(group->globals.count);
    group->ref = add_shard_group(plan, group->shards, index_count, group->is_by_thread);
    plan->largest_shard = MAX(plan->largest_shard, group->shards->shard_size);
}

static void spread_over_shards(struct plan *plan, struct table_shape *shape, word group, size_t position) {
    shape->group = (uint32_t)group;
    shape->offset_in_shard = (uint32_t)(sizeof(struct shard) + position * TABLE_SIZE(1));
    shape->total_count = shape->capacity ? (uint32_t)heap_add_zeroes(&plan->heap, CACHE_LINE) : 0;
}

static void add_array(struct plan *plan, const struct variable *array, struct storage *storage) {
    size_t roots = storage->class == STORAGE_SHARDED ? 1
                   : !storage->is_seen_by_bpf        ? PRIVATE_ROOTS
                   : capacity_of(plan, array)        ? MOST_SHARED_ROOTS
                                                     : SHARED_ROOTS;
    struct table_shape shape = describe_array(plan, array, roots);
    shape.is_private = !storage->is_seen_by_bpf;
    if (storage->class == STORAGE_SHARDED) {
        size_t position = 0;
        while (storage->group->globals.items[position] != array)
            position++;
        spread_over_shards(plan, &shape, storage->group->ref, position);
        shape.is_timed = storage->is_walked && !plan->options->is_unordered;
    } else {
        storage->ref = heap_add_zeroes(&plan->heap, TABLE_SIZE(shape.root_mask + 1));
    }
    storage->shape = add_shape(plan, shape);
    check_room(plan, array->location, arena_printf(plan->arena, "array '%s'", array->name));
}

struct shape shape_for_entry_values(struct plan *plan, size_t value_size) {
    if (!plan->entry_values.ref) {
        struct table_shape shape = {
            .capacity = plan->options->given.KRETACTIVE ? (uint32_t)plan->options->limits.KRETACTIVE : 0,
            .key_count = ENTRY_KEY_COUNT};
        struct shard_group *shards = arena_new(plan->arena, struct shard_group);
        shards->shard_size = size_of_shard(1);
        size_t index_count = PID_LIMIT + (size_t)plan->possible_cpus * ENTRY_SHARDS_PER_CPU;
        spread_over_shards(plan, &shape, add_shard_group(plan, shards, index_count, true), 0);
        plan->entry_values = add_shape(plan, shape);
    }
    const struct variable keys[ENTRY_KEY_COUNT] = {
        {.type = TYPE_LONG}, {.type = TYPE_LONG}, {.type = TYPE_LONG}};
    struct table_shape *shape = plan->entry_values.layout;
    shape->value_size = (uint32_t)MAX(shape->value_size, value_size);
    lay_out_keys(shape, keys);
    return plan->entry_values;
}

static size_t delta_roots(const struct plan *plan) {
    size_t tables = 1;
    vector_each (global, &plan->model->globals)
        if ((*global)->key_count && plan->storage[(*global)->index].class == STORAGE_DELTAS)
            tables += 2 * (size_t)plan->slot_count;
    return MAX(MIN(power_of_two_from(DELTA_ROOTS_IN_ALL / tables) / 2, MOST_DELTA_ROOTS), LEAST_DELTA_ROOTS);
}

static void add_accumulator(struct plan *plan, const struct variable *global, struct storage *storage,
                            size_t roots) {
    struct program *program = plan->program;
    struct accumulator *accumulator = storage->accumulator = arena_new(plan->arena, struct accumulator);
    *accumulator = (struct accumulator){
        .totals = storage->ref,
        .offset = (uint32_t)program->delta_half_size,
        .sketch = storage->sketch,
        .merging = storage->cleared_size | (global->type == TYPE_STATISTIC ? MERGES_STATISTIC : 0) |
                   (global->needs_variance ? MERGES_SQUARES : 0),
    };
    vector_push(plan->arena, &program->accumulators, accumulator);
    if (global->key_count || storage->sketch) {
        bool can_fill = global->key_count && capacity_of(plan, global);
        accumulator->overflow =
            (struct fault){.location = add_fault_location(plan, global->location),
                           .format = heap_add_string(
                               &plan->heap, (can_fill ? overflow_message : memory_message)(plan, global))};
    }
    if (!global->key_count) {
        program->delta_half_size += storage->value_size;
        return;
    }
    struct table_shape shape = describe_array(plan, global, roots);
    shape.is_timed = storage->is_walked;
    storage->delta_shape = add_shape(plan, shape);
    accumulator->shape = storage->delta_shape.ref;
    accumulator->totals_shape = storage->shape.ref;
    program->delta_half_size += TABLE_SIZE(shape.root_mask + 1);
}

static word add_scalar(struct plan *plan, const struct variable *global, unsigned size) {
    if (!global->initial)
        return heap_add_zeroes(&plan->heap, size);
    const void *bytes = global->type == TYPE_STRING
                            ? (const void *)make_string(plan->arena, global->initial->text, global->bound)
                            : &global->initial->number;
    return heap_add_data(&plan->heap, bytes, size);
}

static void lay_out_value(struct plan *plan, const struct variable *global, struct storage *storage) {
    storage->value_size = size_of_value(global);
    storage->cleared_size = global->type == TYPE_STRING ? sizeof(word) : storage->value_size;
    if (!global->percentiles.count)
        return;
    storage->sketch = storage->value_size | (storage->is_seen_by_bpf ? 0 : SKETCH_IS_PRIVATE);
    storage->value_size += sizeof(struct sketch);
    plan->uses_pool |= storage->is_seen_by_bpf || storage->class == STORAGE_DELTAS;
}

void lay_out_globals(struct plan *plan) {
    size_t roots = delta_roots(plan);
    vector_each (group, &plan->groups)
        add_group(plan, *group);
    vector_each (item, &plan->model->globals) {
        const struct variable *global = *item;
        struct storage *storage = &plan->storage[global->index];
        lay_out_value(plan, global, storage);
        if (storage->value_size > POOL_LARGEST_COPY)
            fail_at(plan->diagnostics, global->location, "the histograms of '%s' have too many buckets",
                    global->name);
        if (storage->class == STORAGE_PER_HIT)
            continue;
        if (global->key_count)
            add_array(plan, global, storage);
        else
            storage->ref = add_scalar(plan, global, storage->value_size);
        if (storage->class == STORAGE_DELTAS)
            add_accumulator(plan, global, storage, roots);
    }
}
