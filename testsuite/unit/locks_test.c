/* Slots, locks, shards, deferred hits and @entry values, and what the session does to them meanwhile. */
#include "compiler/abi/tally.h"
#include "compiler/bpf/instruction.h"
#include "runtime/lib/shards.h"
#include "runtime/lib/table.h"
#include "runtime/store/store.h"
#include "testsuite/unit/routine_harness.h"

#include <pthread.h>
#include <sched.h>
#include <sys/param.h>
#include <unistd.h>

enum {
    MOST_CONTENDERS = 4,
    HITS = 20000,
    SOME_STATE = MACHINE_FIRST_STATE + 5,
};

static cpu_set_t all_cpus;
static word tally;

static word claim_with(enum routine_id routine) {
    return harness_run(routine, (const word[5]){tally});
}

/* Starts a hit that interrupts those before it. */
static word start_hit(void) {
    harness_stay_on_this_cpu();
    tally = harness_alloc(sizeof(struct tally));
    return harness.slot = claim_with(ROUTINE_slot_claim);
}

static word new_group(void) {
    size_t pages = (PID_LIMIT + CONTROL->home_count * ENTRY_SHARDS_PER_CPU) / SHARDS_PER_PAGE + 1;
    struct shard_group group = {.directory = harness_alloc(pages * sizeof(uint32_t)),
                                .shard_size = SHARD_ALIGNMENT};
    return harness_copy(&group, sizeof group);
}

static void a_cpu_has_a_home_and_some_spare_slots(void **state) {
    (void)state;
    word home = start_hit(), last = 0;
    assert_int_equal(home, CONTROL->slots);
    for (int level = 0; level < SPARE_WINDOW; level++) {
        word spare = claim_with(ROUTINE_slot_claim);
        assert_true(spare > MAX(last, home));
        last = spare;
    }
    assert_int_equal(claim_with(ROUTINE_slot_claim), 0);
    assert_int_equal(CONTROL->losses[LOSS_NO_SLOT], 1);
    assert_int_equal(HEAP(struct tally, tally)->skipped, 1);

    SLOT(last)->busy = 0;
    assert_int_equal(claim_with(ROUTINE_slot_claim), last);
}

static void a_cpu_without_a_home_uses_spare_slots(void **state) {
    (void)state;
    CONTROL->homes_given = CONTROL->home_count;
    assert_true(start_hit() >= CONTROL->slots + CONTROL->home_count * CONTROL->slot_size);
}

static void a_hit_does_not_start_without_memory(void **state) {
    (void)state;
    SLOT(start_hit())->busy = 0;
    POOL->bell_position = UINT64_MAX;
    POOL->next = POOL->limit;
    assert_int_equal(claim_with(ROUTINE_slot_claim_with_room), 0);
    assert_int_equal(CONTROL->losses[LOSS_NO_MEMORY], 1);
    pool_grow_for(0);
    assert_int_equal(claim_with(ROUTINE_slot_claim_with_room), CONTROL->slots);
}

static void waiting_for_a_lock_ends(void **state) {
    (void)state;
    CONTROL->max_trylock = 2;
    word lock = harness_copy(&harness.slot, sizeof(word));
    start_hit();
    assert_false(RUN(lock_acquire, lock, tally));
    assert_int_equal(SLOT(harness.slot)->skip_cause, LOSS_LOCK_TIMEOUT);
    assert_int_equal(SLOT(harness.slot)->globals.lock, 0);
}

static word defer_a_hit(word group, word index) {
    word slot = start_hit();
    assert_false(RUN(shard_claim, group, index, tally));
    assert_int_equal(SLOT(slot)->skip_cause, LOSS_LOCK_NESTED);
    SLOT(slot)->deferral.state = SOME_STATE;
    RUN(hit_defer);
    assert_true(SLOT(slot)->busy);
    return slot;
}

/* Passes over the steps in which the runner has no hit to go on with. */
static word next_deferred(word runner) {
    word slot;
    harness.slot = runner;
    while ((slot = RUN(deferred_next, 0)) && SLOT(slot)->state < MACHINE_FIRST_STATE)
        continue;
    return slot;
}

/* Each deferred hit finds in the shard what the one before has left there. */
static void run_deferred(word runner, const word *hits, word count) {
    for (word turn = 0; turn < count; turn++) {
        assert_int_equal(next_deferred(runner), hits[turn]);
        struct slot *slot = SLOT(harness.slot = hits[turn]);
        assert_int_equal(slot->state, SOME_STATE);
        assert_int_equal(TABLE(slot->globals.shard + sizeof(struct shard))->insertions++, turn);
        RUN(shard_release);
        slot->state = MACHINE_DONE;
    }
    assert_int_equal(next_deferred(runner), 0);
    assert_int_equal(SLOT(runner)->globals.lock, 0);
    for (word turn = 0; turn < count; turn++)
        assert_false(SLOT(hits[turn])->busy);
    assert_memory_equal(CONTROL->losses, (word[LOSS_COUNT]){0}, sizeof CONTROL->losses);
}

static void the_owner_runs_deferred_hits_in_order(void **state) {
    (void)state;
    word group = new_group(), owner = start_hit();
    assert_true(RUN(shard_claim, group, 77, tally));
    word lock = SLOT(owner)->globals.lock, hits[3];
    for (size_t i = 0; i < COUNT_OF(hits); i++)
        hits[i] = defer_a_hit(group, 77);
    start_hit();
    assert_true(RUN(shard_claim, group, 78, tally));

    harness.slot = owner;
    RUN(shard_release);
    assert_int_equal(LOCK_OWNER(*HEAP(word, lock)), owner);
    run_deferred(owner, hits, COUNT_OF(hits));
    assert_int_equal(LOCK_OWNER(*HEAP(word, lock)), 0);
}

static void likewise_in_a_far_shard(void **state) {
    harness_use_far_memory();
    the_owner_runs_deferred_hits_in_order(state);
}

static void a_timer_runs_the_hits_that_came_to_its_gate(void **state) {
    (void)state;
    word group = new_group(), timer = start_hit();
    assert_true(RUN(gate_close, 0));
    const word hits[] = {defer_a_hit(group, 5), defer_a_hit(group, 5)};
    harness.slot = timer;
    RUN(globals_release);
    run_deferred(timer, hits, COUNT_OF(hits));
    assert_int_equal(CONTROL->gate, 0);
}

static void the_gate_waits_for_a_handler_that_is_through(void **state) {
    (void)state;
    word other = start_hit();
    start_hit();
    assert_false(RUN(gate_close, 0));
    RUN(globals_release);
    SLOT(other)->epoch = EPOCH_AT_GATE;
    assert_true(RUN(gate_close, 0));
}

/* A thread has a CPU to itself, so that none preempts another that has the lock. */
static void *hit_often(void *program) {
    static _Atomic int threads;
    int turn = threads++, cpu = 0;
    while (!CPU_ISSET(cpu, &all_cpus) || turn--)
        cpu++;
    cpu_set_t one = {0};
    CPU_SET(cpu, &one);
    sched_setaffinity(0, sizeof one, &one);
    for (int hit = 0; hit < HITS; hit++)
        run_on_demand(*(int *)program, NULL, 0, NULL);
    return NULL;
}

/* Under the lock, a hit reads a counter, dawdles, and writes it back one higher. */
static void a_lock_excludes_other_cpus(void **state) {
    (void)state;
    CONTROL->max_trylock = -1;
    word lock = harness_alloc(2 * sizeof(word)), scratch = harness_alloc(1024);
    const struct wide_insn heap = insn_map_value(BPF_REG_7, MAP_HEAP, 0);
    const struct bpf_insn code[] = {
        insn_alu_immediate(BPF_MOV, BPF_REG_1, 0),
        insn_call(ROUTINE_slot_claim),
        insn_alu(BPF_MOV, BPF_REG_6, BPF_REG_0),
        insn_alu(BPF_MOV, BPF_REG_1, BPF_REG_0),
        insn_alu_immediate(BPF_MOV, BPF_REG_2, (int32_t)lock),
        insn_alu_immediate(BPF_MOV, BPF_REG_3, 0),
        insn_call(ROUTINE_lock_acquire),
        heap.first,
        heap.second,
        insn_alu(BPF_MOV, BPF_REG_8, BPF_REG_7),
        insn_alu_immediate(BPF_ADD, BPF_REG_8, (int32_t)lock),
        insn_load(BPF_DW, BPF_REG_9, BPF_REG_8, sizeof(word)),
        insn_alu(BPF_MOV, BPF_REG_1, BPF_REG_6),
        insn_alu_immediate(BPF_MOV, BPF_REG_2, (int32_t)scratch),
        insn_alu_immediate(BPF_MOV, BPF_REG_3, 1024),
        insn_call(ROUTINE_heap_zero),
        insn_alu_immediate(BPF_ADD, BPF_REG_9, 1),
        insn_store(BPF_DW, BPF_REG_8, sizeof(word), BPF_REG_9),
        insn_alu(BPF_MOV, BPF_REG_1, BPF_REG_6),
        insn_call(ROUTINE_globals_release),
        insn_alu_immediate(BPF_AND, BPF_REG_6, UNLINKED_HEAP_MASK),
        insn_alu(BPF_ADD, BPF_REG_7, BPF_REG_6),
        insn_store_immediate(BPF_DW, BPF_REG_7, offsetof(struct slot, busy), 0),
        insn_exit(),
    };
    struct bytecode bytecode = harness_link(code, COUNT_OF(code));
    int program = harness_load(&bytecode, &(struct load_request){.type = BPF_PROG_TYPE_RAW_TRACEPOINT});

    pthread_t threads[MOST_CONTENDERS];
    int contenders = MIN(CPU_COUNT(&all_cpus), MOST_CONTENDERS);
    for (int index = 0; index < contenders; index++)
        assert_int_equal(pthread_create(&threads[index], NULL, hit_often, &program), 0);
    for (int index = 0; index < contenders; index++)
        pthread_join(threads[index], NULL);
    close(program);
    assert_int_equal(HEAP(word, lock)[1], contenders * HITS);
    assert_memory_equal(CONTROL->losses, (word[LOSS_COUNT]){0}, sizeof CONTROL->losses);
}

static void do_nothing(void *unused) {
    (void)unused;
}

static void deltas_stay_put_while_a_handler_may_add_to_them(void **state) {
    (void)state;
    word total = harness_alloc(sizeof(word));
    const struct accumulator counter = {.totals = total, .merging = sizeof(word)};
    const struct accumulator *accumulators[] = {&counter};
    const struct program program = {.accumulators = {accumulators, 1, 1}, .delta_half_size = sizeof(word)};
    struct store store = {.program = &program, .before_merge = do_nothing};
    word stuck = CONTROL->slots + CONTROL->slot_size, idle = stuck + CONTROL->slot_size;
    SLOT(stuck)->busy = true;
    HEAP(word, stuck)[-2] = 1;
    HEAP(word, idle)[-2] = 10;

    for (int try = 0; try < 3; try++)
        assert_false(store_collect(&store, true, 0));
    assert_int_equal(*HEAP(word, total), 0);
    assert_false(store_finish(&store, 0));
    assert_int_equal(*HEAP(word, total), 10);
    SLOT(stuck)->busy = false;
    assert_true(store_finish(&store, 0));
    assert_int_equal(*HEAP(word, total), 11);
}

static word use_shard(word group, word index) {
    assert_true(RUN(shard_claim, group, index, 0));
    word shard = SLOT(harness.slot)->globals.shard;
    RUN(shard_release);
    return shard;
}

static void only_idle_and_empty_shards_are_used_again(void **state) {
    (void)state;
    word group = new_group();
    const struct program program = {.thread_groups = {&group, 1, 1}};
    struct store store = {.program = &program};
    word idle = use_shard(group, 1), busy = use_shard(group, 2), filled = use_shard(group, 3);
    TABLE(filled + sizeof(struct shard))->count = 1;
    store_sweep(&store, 0);
    use_shard(group, 2);
    store_sweep(&store, 0);

    assert_int_equal(use_shard(group, 4), idle);
    assert_int_equal(use_shard(group, 2), busy);
    assert_int_equal(use_shard(group, 3), filled);
    assert_not_in_set(use_shard(group, 1), ((LargestIntegralType[]){idle, busy, filled}), 3);
}

enum {
    THREAD = 9,
    VALUES_SIZE = 3 * sizeof(word),
    CAPACITY = 4,
};

static void open_entry_values(void) {
    const uint32_t keys = TABLE_VALUE + VALUES_SIZE, size = keys + ENTRY_KEY_COUNT * sizeof(word);
    const struct table_shape shape = {.capacity = CAPACITY,
                                      .key_count = ENTRY_KEY_COUNT,
                                      .key_offset = {keys, keys + sizeof(word), keys + 2 * sizeof(word)},
                                      .entry_sizes = {size, size, size},
                                      .value_size = VALUES_SIZE,
                                      .group = new_group(),
                                      .total_count = harness_alloc(sizeof(word))};
    CONTROL->entry_values_shape = harness_copy(&shape, sizeof shape);
    start_hit();
}

static void name_call(word task, word frame) {
    SLOT(harness.slot)->keys[ENTRY_KEY_TASK] = task;
    SLOT(harness.slot)->keys[ENTRY_KEY_FRAME] = frame;
}

static void save_call(word task, word frame) {
    name_call(task, frame);
    RUN(entry_values_save, THREAD, harness_copy((word[]){task, frame, 3}, VALUES_SIZE));
}

static bool take_call(word task, word frame) {
    word taken = harness_alloc(VALUES_SIZE);
    name_call(task, frame);
    if (!RUN(entry_values_take, THREAD, taken, VALUES_SIZE, false))
        return false;
    assert_memory_equal(heap_at(taken), ((word[]){task, frame, 3}), VALUES_SIZE);
    return true;
}

static void entry_values_are_taken_once_or_counted_as_lost(void **state) {
    (void)state;
    open_entry_values();
    for (word frame = 0; frame <= CAPACITY; frame++)
        save_call(1, frame);
    assert_int_equal(CONTROL->losses[LOSS_ENTRY_VALUES], 1);
    for (word frame = 0; frame < CAPACITY; frame++) {
        assert_true(take_call(1, frame));
        assert_false(take_call(1, frame));
    }
}

static void a_task_with_the_id_of_another_keeps_its_own_values(void **state) {
    (void)state;
    harness_use_far_memory();
    open_entry_values();
    save_call(1, 5);
    assert_false(take_call(2, 5));
    save_call(2, 5);
    save_call(1, 6);
    assert_true(RUN(entry_values_drop, THREAD, 1));
    assert_true(RUN(entry_values_drop, THREAD, 1));
    assert_false(RUN(entry_values_drop, THREAD, 1));
    assert_false(take_call(1, 5));
    assert_true(take_call(2, 5));
}

static void an_interrupt_keeps_entry_values_while_the_thread_has_its_shard(void **state) {
    (void)state;
    open_entry_values();
    assert_true(RUN(shard_claim, SHAPE(CONTROL->entry_values_shape)->group, THREAD, tally));
    start_hit();
    save_call(1, 5);
    assert_true(take_call(1, 5));
    assert_int_equal(CONTROL->losses[LOSS_ENTRY_VALUES], 0);
}

int main(void) {
    sched_getaffinity(0, sizeof all_cpus, &all_cpus);
    const struct CMUnitTest tests[] = {
        BPF_TEST(a_cpu_has_a_home_and_some_spare_slots),
        BPF_TEST(a_cpu_without_a_home_uses_spare_slots),
        BPF_TEST(a_hit_does_not_start_without_memory),
        BPF_TEST(waiting_for_a_lock_ends),
        BPF_TEST(the_owner_runs_deferred_hits_in_order),
        BPF_TEST(likewise_in_a_far_shard),
        BPF_TEST(a_timer_runs_the_hits_that_came_to_its_gate),
        BPF_TEST(the_gate_waits_for_a_handler_that_is_through),
        BPF_TEST(a_lock_excludes_other_cpus),
        BPF_TEST(deltas_stay_put_while_a_handler_may_add_to_them),
        BPF_TEST(only_idle_and_empty_shards_are_used_again),
        BPF_TEST(entry_values_are_taken_once_or_counted_as_lost),
        BPF_TEST(a_task_with_the_id_of_another_keeps_its_own_values),
        BPF_TEST(an_interrupt_keeps_entry_values_while_the_thread_has_its_shard),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
