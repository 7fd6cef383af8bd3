/* When timers are due, on a clock that the test moves. */
#include "runtime/kernel/clock.h"
#include "runtime/session/timers.h"

#include <setjmp.h>

#include <cmocka.h>

struct fixture {
    struct arena arena;
    struct program program;
    struct timers timers;
};

static void add_timer(struct fixture *fixture, int64_t period_ms, int64_t jitter_ms) {
    struct hook hook = {.event.kind = EVENT_TIMER, .site = fixture->program.hooks.count};
    hook.event.timer.period_ns = period_ms * NS_PER_MS;
    hook.event.timer.jitter_ns = jitter_ms * NS_PER_MS;
    vector_push(&fixture->arena, &fixture->program.hooks, hook);
}

/* The sites of the ticks due by `now_ms`, as digits. */
static const char *ticks_due(struct fixture *fixture, int64_t now_ms) {
    const char *sites = "";
    for (const struct hook *hook; (hook = timers_take_due(&fixture->timers, now_ms * NS_PER_MS));)
        sites = arena_printf(&fixture->arena, "%s%u", sites, hook->site);
    return sites;
}

static void late_ticks_keep_their_order_and_do_not_drift(void **state) {
    (void)state;
    struct fixture fixture = {0};
    add_timer(&fixture, 30, 0);
    add_timer(&fixture, 10, 0);
    timers_start(&fixture.timers, &fixture.arena, &fixture.program, 0);
    assert_string_equal(ticks_due(&fixture, 9), "");
    assert_string_equal(ticks_due(&fixture, 10), "1");
    assert_string_equal(ticks_due(&fixture, 67), "1011101");
    assert_int_equal(timers_next_due(&fixture.timers), 70 * NS_PER_MS);
    assert_int_equal(fixture.timers.missed, 0);
    arena_free(&fixture.arena);
}

static void ticks_far_behind_are_counted_instead(void **state) {
    (void)state;
    struct fixture fixture = {0};
    add_timer(&fixture, 10, 0);
    timers_start(&fixture.timers, &fixture.arena, &fixture.program, 0);
    assert_string_equal(ticks_due(&fixture, 5005), "0");
    assert_int_equal(fixture.timers.missed, 499);
    assert_int_equal(timers_next_due(&fixture.timers), 5010 * NS_PER_MS);
    arena_free(&fixture.arena);
}

static void random_intervals_cover_their_range(void **state) {
    (void)state;
    struct fixture fixture = {0};
    add_timer(&fixture, 10, 4);
    timers_start(&fixture.timers, &fixture.arena, &fixture.program, 0);
    int short_ones = 0;
    int long_ones = 0;
    for (int64_t tick = 0, last = 0; tick < 1000; tick++) {
        int64_t due = timers_next_due(&fixture.timers);
        assert_in_range(due - last, 6 * NS_PER_MS, 14 * NS_PER_MS);
        short_ones += due - last < 7 * NS_PER_MS;
        long_ones += due - last > 13 * NS_PER_MS;
        assert_non_null(timers_take_due(&fixture.timers, due));
        last = due;
    }
    assert_true(short_ones && long_ones);
    arena_free(&fixture.arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(late_ticks_keep_their_order_and_do_not_drift),
        cmocka_unit_test(ticks_far_behind_are_counted_instead),
        cmocka_unit_test(random_intervals_cover_their_range),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
