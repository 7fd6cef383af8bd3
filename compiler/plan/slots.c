/* Lays out the slots, the start of the pool and the control block. Their sizes depend on the number of online
 * CPUs. */
#include "compiler/plan/plan.h"

#include <sys/param.h>

enum {
    /* Home slots for CPUs that come online during the run. Any further CPUs use the spare slots. */
    MOST_EXTRA_HOMES = 2,
    LEAST_RECORD_CAPACITY = 4096,
    LEAST_CHUNK_BYTES = 32 * 1024,
    /* The memory that handlers use until user space has added the first segment. */
    LEAST_POOL_BYTES = 1408 * 1024,
    POOL_CHUNKS_PER_CPU = 3,
};

void count_slots(struct plan *plan) {
    plan->home_count = MIN(plan->possible_cpus, plan->online_cpus + MOST_EXTRA_HOMES);
    plan->slot_count = 2 * plan->home_count + SPARE_WINDOW - 1;
    size_t count = power_of_two_from(plan->possible_cpus);
    struct cpu_slots *cpus = arena_array(plan->arena, struct cpu_slots, count);
    for (size_t cpu = 0; cpu < count; cpu++)
        cpus[cpu].first_try = HEAP_NO_SLOT;
    plan->cpu_slots = heap_add_data(&plan->heap, cpus, count * sizeof *cpus);
}

static void set_limits(const struct options *options, struct control *control) {
    const struct limits *limits = &options->limits;
    bool goes_on = options->suppress_handler_errors;
    control->string_capacity = (word)limits->MAXSTRINGLEN - 1;
    control->max_errors = goes_on ? UINT64_MAX : (word)limits->MAXERRORS;
    control->max_skipped = goes_on || !options->given.MAXSKIPPED ? UINT64_MAX : (word)limits->MAXSKIPPED;
    control->max_trylock = (word)limits->MAXTRYLOCK;
    control->overload_interval_ns = (word)limits->STP_OVERLOAD_INTERVAL;
    control->overload_threshold_ns =
        options->allows_overload ? UINT64_MAX : (word)limits->STP_OVERLOAD_THRESHOLD;
}

static void add_slots(struct plan *plan, struct control *control) {
    struct program *program = plan->program;
    size_t string_size = STRING_SIZE(control->string_capacity);
    control->shard_copy_offset = round_up(MAX(plan->slot_bytes, sizeof(struct slot)), sizeof(word));
    control->entry_copy_offsets[0] = control->shard_copy_offset + plan->largest_shard;
    control->entry_copy_offsets[1] = control->entry_copy_offsets[0] + plan->largest_entry;
    control->error_text_offset = control->entry_copy_offsets[1] + plan->largest_entry;
    control->match_subject_offset = control->error_text_offset + string_size;
    control->record_offset = control->match_subject_offset + string_size;
    control->record_capacity = MAX(MAX(plan->largest_item, string_size) + 256, LEAST_RECORD_CAPACITY);

    size_t deltas = round_up(2 * program->delta_half_size, CACHE_LINE);
    control->slot_size =
        deltas + round_up(control->record_offset + control->record_capacity + CACHE_LINE, CACHE_LINE);
    control->home_count = plan->home_count;
    control->slot_count = program->needs_kernel ? plan->slot_count : 0;
    control->slots = heap_add_zeroes(&plan->heap, control->slot_size * (control->slot_count + 1)) + deltas;
    program->interpreter_slot = control->slots + control->slot_size * control->slot_count;
    control->cpu_slots = plan->cpu_slots;
    control->cpu_mask = power_of_two_from(plan->possible_cpus) - 1;
    control->no_slot = true;
    check_room(plan, (struct location){0}, "its handlers' scratch space");
}

/* The pool gets all that is left when the heap's size is rounded up to a power of two. */
static struct pool start_pool(struct plan *plan) {
    struct pool pool = {.heap_size = power_of_two_from(plan->heap.end), .start = POOL_FAR};
    if (plan->uses_pool) {
        size_t entry_values =
            plan->entry_values.ref ? plan->entry_values.layout->entry_sizes[0] + SHARD_PAGE_BYTES : 0;
        size_t shard = plan->largest_shard ? plan->largest_shard + SHARD_PAGE_BYTES : 0;
        pool.hit_bytes = MIN(MAX(plan->hit_bytes, plan->largest_entry) + shard + entry_values,
                             (POOL_PAGE_BYTES - POOL_PAGE_TAIL) / 2);
        pool.chunk_bytes =
            MIN(power_of_two_from(MAX(LEAST_CHUNK_BYTES, 4 * pool.hit_bytes)), POOL_PAGE_BYTES);
        size_t start = round_up(plan->heap.end, pool.chunk_bytes);
        size_t wanted = LEAST_POOL_BYTES + (size_t)plan->online_cpus * POOL_CHUNKS_PER_CPU * pool.chunk_bytes;
        pool.heap_size = MIN(power_of_two_from(start + wanted), HEAP_MAX_SIZE);
        pool.start = POOL_FAR - (pool.heap_size - start);
    }
    pool.next = pool.start;
    pool.limit = pool.bell_position = POOL_FAR;
    return pool;
}

void finish_heap(struct plan *plan) {
    struct control control = {0};
    set_limits(plan->options, &control);
    control.entry_values_shape = plan->entry_values.ref;
    lay_out_stacks(plan, &control);
    add_slots(plan, &control);
    struct pool pool = start_pool(plan);
    plan->program->heap_size = pool.heap_size;
    heap_finish(&plan->heap, &control, &pool, plan->program);
}
