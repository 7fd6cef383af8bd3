/* The routines that run only in the kernel: facts of the current task, and reads of memory. */
#include "testsuite/unit/routine_harness.h"

#include <sched.h>
#include <string.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

static void a_name_of_any_length_is_read_whole(void **state) {
    (void)state;
    for (int length = 0; length < 16; length++) {
        const char *name = arena_strndup(&harness.arena, "\1bcdefg\x80ijklmn\xff", length);
        prctl(PR_SET_NAME, name);
        word sink = harness_sink(15), guard = harness_copy("guard!!", 8);
        memset(HEAP(struct string, sink)->text, 'x', STRING_SIZE(15) - sizeof(struct string));
        RUN(current_name, sink);
        assert_string_equal(harness_text(sink), name);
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
    int cpu = harness_stay_on_this_cpu();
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
        SLOT(harness.slot)->result = -1;
        assert_int_equal(RUN(read_user, (word)&bytes, size), 0);
        assert_int_equal(SLOT(harness.slot)->result, bytes & UINT64_MAX >> (64 - 8 * size));
    }
    assert_int_not_equal(RUN(read_user, 0, 1), 0);
    assert_int_not_equal(RUN(read_kernel, 0, 1), 0);
    assert_int_equal(RUN(read_kernel, RUN(current_task), 8), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        BPF_TEST(a_name_of_any_length_is_read_whole),
        BPF_TEST(the_kernel_agrees_with_user_space),
        BPF_TEST(memory_is_read_or_faults),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
