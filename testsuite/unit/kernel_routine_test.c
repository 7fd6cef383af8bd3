/* The routines that run only in the kernel: slots, locks, @entry values, and facts of the current task. */
#include "compiler/bpf/instruction.h"
#include "testsuite/unit/routine_harness.h"

#include <pthread.h>
#include <sched.h>
#include <string.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

#define SLOT HEAP(struct slot, harness.slot)

enum {
    CONTENDERS = 4,
    HITS = 20000
};

static cpu_set_t all_cpus;

static int stay_on_this_cpu(void) {
    int cpu = sched_getcpu();
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(cpu, &one);
    assert_int_equal(sched_setaffinity(0, sizeof one, &one), 0);
    return cpu;
}

static void a_cpu_has_a_few_slots(void **state) {
    (void)state;
    word first = CONTROL->slots + CONTROL->slot_size * SLOTS_PER_CPU * stay_on_this_cpu();
    for (word level = 0; level < SLOTS_PER_CPU; level++)
        assert_int_equal(RUN(slot_claim), first + level * CONTROL->slot_size);
    assert_int_equal(RUN(slot_claim), 0);
    assert_int_equal(CONTROL->losses[LOSS_NO_SLOT], 1);

    HEAP(struct slot, first + CONTROL->slot_size)->busy = 0;
    assert_int_equal(RUN(slot_claim), first + CONTROL->slot_size);
}

static void a_lock_held_on_this_cpu_is_refused_at_once(void **state) {
    (void)state;
    stay_on_this_cpu();
    CONTROL->max_skipped = 0;
    word lock = harness_alloc(sizeof(word));
    word owner = harness.slot = RUN(slot_claim);
    assert_true(RUN(lock_acquire, lock));
    assert_int_equal(SLOT->held_lock, lock);

    harness.slot = RUN(slot_claim);
    assert_false(RUN(lock_acquire, lock));
    assert_int_equal(SLOT->held_lock, 0);
    assert_int_equal(*HEAP(word, lock), owner);
    assert_int_equal(CONTROL->losses[LOSS_LOCK_NESTED], 1);
    assert_int_equal(CONTROL->state, STATE_RUNNING);
}

static void waiting_for_a_lock_ends(void **state) {
    (void)state;
    CONTROL->max_skipped = 0;
    CONTROL->max_trylock = 2;
    word lock = harness_copy(&harness.slot, sizeof(word));
    harness.slot = RUN(slot_claim);
    assert_false(RUN(lock_acquire, lock));
    assert_int_equal(CONTROL->losses[LOSS_LOCK_TIMEOUT], 1);
    assert_int_equal(CONTROL->state, STATE_FAILED);
}

static void *hit_often(void *program) {
    for (int hit = 0; hit < HITS; hit++)
        run_on_demand(*(int *)program, NULL, 0, NULL);
    return NULL;
}

/* Under the lock, a hit reads a counter, dawdles, and writes it back one higher. */
static void a_lock_excludes_other_cpus(void **state) {
    (void)state;
    assert_int_equal(sched_setaffinity(0, sizeof all_cpus, &all_cpus), 0);
    CONTROL->max_trylock = -1;
    word lock = harness_alloc(2 * sizeof(word)), scratch = harness_alloc(1024);
    const struct wide_insn heap = insn_map_value(BPF_REG_7, MAP_HEAP, 0);
    const struct bpf_insn code[] = {
        insn_alu_immediate(BPF_MOV, BPF_REG_1, 0),
        insn_call(ROUTINE_slot_claim),
        insn_alu(BPF_MOV, BPF_REG_6, BPF_REG_0),
        insn_alu(BPF_MOV, BPF_REG_1, BPF_REG_0),
        insn_alu_immediate(BPF_MOV, BPF_REG_2, (int32_t)lock),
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
        insn_store_immediate(BPF_DW, BPF_REG_8, 0, 0),
        insn_alu_immediate(BPF_AND, BPF_REG_6, UNLINKED_HEAP_MASK),
        insn_alu(BPF_ADD, BPF_REG_7, BPF_REG_6),
        insn_store_immediate(BPF_DW, BPF_REG_7, offsetof(struct slot, busy), 0),
        insn_exit(),
    };
    struct bytecode bytecode = harness_link(code, COUNT_OF(code));
    int program = harness_load(&bytecode, &(struct load_request){.type = BPF_PROG_TYPE_RAW_TRACEPOINT});

    pthread_t threads[CONTENDERS];
    for (int index = 0; index < CONTENDERS; index++)
        assert_int_equal(pthread_create(&threads[index], NULL, hit_often, &program), 0);
    for (int index = 0; index < CONTENDERS; index++)
        pthread_join(threads[index], NULL);
    close(program);
    assert_int_equal(HEAP(word, lock)[1], CONTENDERS * HITS);
    assert_memory_equal(CONTROL->losses, (word[LOSS_COUNT]){0}, sizeof CONTROL->losses);
}

static void entry_values_are_taken_once_or_counted_as_lost(void **state) {
    (void)state;
    word taken = harness_alloc(HARNESS_ENTRY_VALUES_SIZE);
    for (word frame = 0; frame <= HARNESS_ENTRY_VALUES_CAPACITY; frame++) {
        SLOT->entry_key.frame = frame;
        RUN(entry_values_save, harness_copy((word[]){1, frame, 3}, HARNESS_ENTRY_VALUES_SIZE));
    }
    assert_int_equal(CONTROL->losses[LOSS_ENTRY_VALUES], 1);

    for (word frame = 0; frame < HARNESS_ENTRY_VALUES_CAPACITY; frame++) {
        SLOT->entry_key.frame = frame;
        assert_true(RUN(entry_values_take, taken, HARNESS_ENTRY_VALUES_SIZE));
        assert_memory_equal(heap_at(taken), ((word[]){1, frame, 3}), HARNESS_ENTRY_VALUES_SIZE);
        assert_false(RUN(entry_values_take, taken, HARNESS_ENTRY_VALUES_SIZE));
    }
}

static void the_name_is_appended_and_cut_to_fit(void **state) {
    (void)state;
    for (int length = 0; length < 16; length++) {
        const char *name = arena_strndup(&harness.arena, "\1bcdefg\x80ijklmn\xff", length);
        prctl(PR_SET_NAME, name);
        word sink = harness_sink(20), guard = harness_copy("guard!!", 8);
        memset(HEAP(struct string, sink)->text, 'x', STRING_SIZE(20) - sizeof(struct string));
        CONTROL->losses[LOSS_CUT_STRING] = 0;

        RUN(current_name, sink);
        assert_string_equal(harness_text(sink), name);
        RUN(current_name, sink);
        assert_string_equal(harness_text(sink),
                            arena_printf(&harness.arena, "%s%.*s", name, 20 - length, name));
        assert_int_equal(CONTROL->losses[LOSS_CUT_STRING], 2 * length > 20);
        assert_string_equal(HEAP(char, guard), "guard!!");
    }
}

static word nanoseconds(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

static void check_clock(enum routine_id routine, clockid_t clock) {
    /* The kernel's lockless clocks may stray a little from clock_gettime. */
    const word margin = 1000000;
    word before = nanoseconds(clock), read = harness_run(routine, (word[5]){0});
    assert_in_range(read, before - margin, nanoseconds(clock) + margin);
}

static void the_kernel_agrees_with_user_space(void **state) {
    (void)state;
    int cpu = stay_on_this_cpu();
    assert_int_equal(RUN(current_cpu), cpu);
    assert_int_equal(RUN(gid_and_uid), (word)getgid() << 32 | getuid());
    /* These ids are of the initial namespace, but in any one a main thread has its process's. */
    word ids = RUN(pid_and_tid);
    assert_int_equal(ids >> 32, (uint32_t)ids);
    check_clock(ROUTINE_monotonic_ns, CLOCK_MONOTONIC);
    check_clock(ROUTINE_boot_ns, CLOCK_BOOTTIME);
    check_clock(ROUTINE_tai_ns, CLOCK_TAI);
}

static void memory_is_read_or_faults(void **state) {
    (void)state;
    volatile word bytes = 0x8877665544332211;
    for (word size = 1; size <= sizeof bytes; size++) {
        SLOT->result = -1;
        assert_int_equal(RUN(read_user, (word)&bytes, size), 0);
        assert_int_equal(SLOT->result, bytes & UINT64_MAX >> (64 - 8 * size));
    }
    assert_int_not_equal(RUN(read_user, 0, 1), 0);
    assert_int_not_equal(RUN(read_kernel, 0, 1), 0);
    assert_int_equal(RUN(read_kernel, RUN(current_task), 8), 0);
}

int main(void) {
    sched_getaffinity(0, sizeof all_cpus, &all_cpus);
    const struct CMUnitTest tests[] = {
        BPF_TEST(a_cpu_has_a_few_slots),
        BPF_TEST(a_lock_held_on_this_cpu_is_refused_at_once),
        BPF_TEST(waiting_for_a_lock_ends),
        BPF_TEST(a_lock_excludes_other_cpus),
        BPF_TEST(entry_values_are_taken_once_or_counted_as_lost),
        BPF_TEST(the_name_is_appended_and_cut_to_fit),
        BPF_TEST(the_kernel_agrees_with_user_space),
        BPF_TEST(memory_is_read_or_faults),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
