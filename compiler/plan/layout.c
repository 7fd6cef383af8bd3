/* Gives the globals, the slots and the control block their places in the heap. */
#include "compiler/plan/plan.h"

#include <sys/param.h>

enum {
    SMALL_TABLE_BYTES = 32 * 1024, /* of deltas, for each array, CPU and epoch */
    SMALL_TABLES_BYTES = 1 << 20,  /* that a machine with few CPUs shares out among them instead */
    SMALL_TABLE_LEAST = 16,
    SMALL_TABLE_MOST = 512,
    LEAST_RECORD_CAPACITY = 4096,
};

unsigned buckets_offset(const struct variable *global, unsigned histogram) {
    size_t offset = sizeof(struct statistic) + (global->needs_variance ? sizeof(struct squares) : 0);
    for (unsigned i = 0; i < histogram; i++)
        offset += global->histograms.items[i].bucket_count * sizeof(word);
    return (unsigned)offset;
}

static unsigned size_of_value(const struct variable *variable) {
    if (variable->type == TYPE_STATISTIC)
        return buckets_offset(variable, (unsigned)variable->histograms.count);
    return variable->type == TYPE_STRING ? (unsigned)STRING_SIZE(variable->bound) : sizeof(word);
}

static int64_t capacity_of(const struct plan *plan, const struct variable *array) {
    return array->declaration->capacity ? array->declaration->capacity : plan->options->limits.MAXMAPENTRIES;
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

static void check_room(const struct plan *plan, word end, struct location location, const char *what) {
    if (end > HEAP_MAX_SIZE)
        fail_at(plan->diagnostics, location,
                "with %s the script needs %lu MiB of memory, and the limit is %d MiB", what, end >> 20,
                HEAP_MAX_SIZE >> 20);
}

static struct table describe_table(const struct variable *array, unsigned value_size) {
    struct table table = {
        .wraps = array->declaration->wraps,
        .key_count = array->key_count,
        .entry_size = TABLE_VALUE + value_size,
        .value_size = value_size,
        .cleared_size = array->type == TYPE_STRING ? sizeof(word) : value_size,
    };
    for (unsigned i = 0; i < array->key_count; i++) {
        table.string_keys |= (uint32_t)(array->keys[i].type == TYPE_STRING) << i;
        table.key_offset[i] = table.entry_size;
        table.entry_size += array->keys[i].type == TYPE_STRING
                                ? MAX(size_of_value(&array->keys[i]), sizeof(struct string) + SHORT_KEY_BYTES)
                                : sizeof(word);
    }
    return table;
}

/* Gives the table its buckets and entries, the first of `copies` sets. Returns the size of a set. */
static size_t add_entries(struct plan *plan, const struct variable *array, struct table *table,
                          size_t capacity, size_t copies) {
    const char *what = arena_printf(plan->arena, "array '%s'", array->name);
    check_room(plan, capacity, array->location, what);
    size_t bucket_count = power_of_two_from(2 * capacity);
    size_t bucket_bytes = round_up(bucket_count * sizeof(uint32_t), CACHE_LINE);
    size_t size = round_up(bucket_bytes + capacity * table->entry_size, CACHE_LINE);
    word start = heap_add_zeroes(&plan->heap, size * copies);
    check_room(plan, plan->heap.end, array->location, what);
    table->capacity = (uint32_t)capacity;
    table->buckets = (uint32_t)start;
    table->bucket_mask = (uint32_t)bucket_count - 1;
    table->entries = (uint32_t)(start + bucket_bytes);
    return size;
}

static void add_delta_tables(struct plan *plan, const struct variable *array,
                             struct accumulator *accumulator) {
    size_t capacity = (size_t)capacity_of(plan, array);
    struct table *spill = arena_array(plan->arena, struct table, 2);
    spill[0] = spill[1] = accumulator->small = describe_table(array, accumulator->value_size + sizeof(word));
    for (int epoch = 0; epoch < 2; epoch++)
        add_entries(plan, array, &spill[epoch], capacity, 1);
    accumulator->spill = heap_add_data(&plan->heap, spill, 2 * sizeof *spill);
    accumulator->spill_lock = heap_add_zeroes(&plan->heap, sizeof(word));
    size_t bytes = MAX(SMALL_TABLE_BYTES, SMALL_TABLES_BYTES / plan->cpu_count);
    size_t small = MIN(MAX(bytes / accumulator->small.entry_size, SMALL_TABLE_LEAST), SMALL_TABLE_MOST);
    accumulator->small_size = (uint32_t)add_entries(plan, array, &accumulator->small, MIN(small, capacity),
                                                    2 * (size_t)plan->cpu_count);
    accumulator->overflow =
        (struct fault){.place = add_place(plan, array->location),
                       .format = heap_add_string(&plan->heap, overflow_message(plan, array))};
}

static void add_accumulator(struct plan *plan, const struct variable *global, struct storage *storage) {
    struct program *program = plan->program;
    storage->accumulator = arena_new(plan->arena, struct accumulator);
    *storage->accumulator = (struct accumulator){
        .totals = storage->ref,
        .offset = (uint32_t)program->delta_block_size,
        .value_size = storage->value_size,
        .is_array = global->key_count > 0,
        .is_statistic = global->type == TYPE_STATISTIC,
        .has_squares = global->needs_variance,
    };
    if (global->key_count)
        add_delta_tables(plan, global, storage->accumulator);
    program->delta_block_size += global->key_count ? sizeof(struct table) : storage->value_size;
    vector_push(plan->arena, &program->accumulators, storage->accumulator);
}

static word add_scalar(struct plan *plan, const struct variable *global, unsigned size) {
    if (!global->initial)
        return heap_add_zeroes(&plan->heap, size);
    const void *bytes = global->type == TYPE_STRING
                            ? (const void *)make_string(plan->arena, global->initial->text, global->bound)
                            : &global->initial->number;
    return heap_add_data(&plan->heap, bytes, size);
}

void lay_out_globals(struct plan *plan) {
    vector_each (item, &plan->model->globals) {
        const struct variable *global = *item;
        struct storage *storage = &plan->storage[global->index];
        storage->value_size = size_of_value(global);
        if (storage->value_size > HEAP_SLACK / 2)
            fail_at(plan->diagnostics, global->location, "the histograms of '%s' have too many buckets",
                    global->name);
        if (storage->class == STORAGE_PER_HIT)
            continue;
        if (global->key_count) {
            storage->table = describe_table(global, storage->value_size);
            add_entries(plan, global, &storage->table, (size_t)capacity_of(plan, global), 1);
            storage->ref = heap_add_data(&plan->heap, &storage->table, sizeof storage->table);
        } else {
            storage->ref = add_scalar(plan, global, storage->value_size);
        }
        if (storage->class == STORAGE_DELTAS)
            add_accumulator(plan, global, storage);
    }
}

void finish_heap(struct plan *plan) {
    const struct options *options = plan->options;
    struct program *program = plan->program;
    struct control control = {
        .cpu_count = program->needs_kernel ? plan->cpu_count : 0,
        .string_capacity = (word)options->limits.MAXSTRINGLEN - 1,
        .max_errors = options->suppress_handler_errors ? UINT64_MAX : (word)options->limits.MAXERRORS,
        .max_skipped = options->suppress_handler_errors ? UINT64_MAX : (word)options->limits.MAXSKIPPED,
        .max_trylock = (word)options->limits.MAXTRYLOCK,
    };
    lay_out_stacks(plan, &control);
    size_t string_size = STRING_SIZE(control.string_capacity);
    control.error_text_offset = round_up(MAX(plan->slot_bytes, sizeof(struct slot)), sizeof(word));
    control.match_subject_offset = control.error_text_offset + string_size;
    control.record_offset = control.match_subject_offset + string_size;
    control.record_capacity = MAX(MAX(plan->largest_item, string_size) + 256, LEAST_RECORD_CAPACITY);

    size_t deltas = round_up(2 * program->delta_block_size, CACHE_LINE);
    size_t kernel_slots = control.cpu_count * SLOTS_PER_CPU;
    control.slot_size =
        deltas + round_up(control.record_offset + control.record_capacity + CACHE_LINE, CACHE_LINE);
    control.slots = heap_add_zeroes(&plan->heap, control.slot_size * (kernel_slots + 1)) + deltas;
    program->interpreter_slot = control.slots + control.slot_size * kernel_slots;
    check_room(plan, plan->heap.end, (struct location){0}, "its handlers' scratch space");
    heap_finish(&plan->heap, &control, program);
}
