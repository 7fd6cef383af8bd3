/* @variance and the buckets of @hist_log. */
#include "runtime/lib/table.h"
#include "testsuite/unit/routine_harness.h"

#include <stdlib.h>

static word new_statistic(void) {
    return harness_alloc(sizeof(struct statistic) + sizeof(struct squares));
}

static int64_t variance_of(const int64_t *values, size_t count) {
    word ref = new_statistic();
    for (size_t index = 0; index < count; index++) {
        int64_t value = values[index];
        merge_statistics(HEAP(struct statistic, ref), &(struct statistic){1, value, value, value, 0});
        RUN(squares_add, ref + sizeof(struct statistic), values[index]);
    }
    return (int64_t)RUN(statistic_variance, ref);
}

#define VARIANCE(...) variance_of((int64_t[]){__VA_ARGS__}, COUNT_OF(((int64_t[]){__VA_ARGS__})))

static void variance_is_of_a_sample_and_rounds_down(void **state) {
    (void)state;
    assert_int_equal(VARIANCE(5), 0);
    assert_int_equal(VARIANCE(1, 2), 0);
    assert_int_equal(VARIANCE(0, 10), 50);
    assert_int_equal(VARIANCE(10, 20, 30, 40), 166);
    assert_int_equal(VARIANCE(1, 2, 3, 4, 5, 6, 7, 8, 9, 10), 9);
    assert_int_equal(VARIANCE(-7, 3, -100, 42), 3620);
    assert_int_equal(VARIANCE(1000000000000000000, 1000000000000000010, 1000000000000000020), 100);
}

static void too_large_a_variance_is_negative(void **state) {
    (void)state;
    assert_true(VARIANCE(0, 1LL << 32) < 0);
    assert_true(VARIANCE(INT64_MIN, INT64_MAX) < 0);
    assert_true(VARIANCE(INT64_MAX, -INT64_MAX, INT64_MAX, -INT64_MAX, 1LL << 33, -(1LL << 33)) < 0);
}

/* Both the sum and the squares wrap. */
static void variance_does_not_change_with_an_offset(void **state) {
    (void)state;
    const int64_t offsets[] = {0, INT64_MAX - 1000, INT64_MIN, 1800000000000000000};
    for (size_t which = 0; which < COUNT_OF(offsets); which++) {
        int64_t values[500];
        for (size_t index = 0; index < COUNT_OF(values); index++)
            values[index] = offsets[which] + (int64_t)index;
        assert_int_equal(variance_of(values, COUNT_OF(values)), 500 * 501 / 12);
    }
}

static void variance_is_exact(void **state) {
    (void)state;
    srandom(1);
    for (int trial = 0; trial < 300; trial++) {
        int64_t values[20], base = (random() - RAND_MAX / 2) * (1L << trial % 26);
        size_t count = 2 + random() % (COUNT_OF(values) - 1);
        __int128 sum = 0, squares = 0;
        for (size_t index = 0; index < count; index++) {
            values[index] = base + (random() >> trial % 31);
            sum += values[index];
            squares += (__int128)values[index] * values[index];
        }
        /* NOLINTNEXTLINE(clang-analyzer-core.DivideZero): the count is at least 2 */
        assert_int_equal(variance_of(values, count), (count * squares - sum * sum) / (count * (count - 1)));
    }
}

/* As many ones as fours, whose variance is 2.25. */
static void variance_of_very_many_values(void **state) {
    (void)state;
    const int64_t half = 1LL << 50;
    word ref = new_statistic();
    *HEAP(struct statistic, ref) = (struct statistic){.count = 2 * half, .sum = (1 + 4) * half};
    HEAP(struct squares, ref + sizeof(struct statistic))->low = (1 + 16) * half;
    assert_int_equal(RUN(statistic_variance, ref), 2);
}

static void log_buckets_mirror_around_zero(void **state) {
    (void)state;
    assert_int_equal(RUN(log_bucket, 0), LOG_BUCKET_OF_ZERO);
    assert_int_equal(RUN(log_bucket, INT64_MIN), 0);
    for (int bit = 0; bit < 63; bit++) {
        word least = (word)1 << bit, most = 2 * least - 1;
        assert_int_equal(RUN(log_bucket, least), 65 + bit);
        assert_int_equal(RUN(log_bucket, most), 65 + bit);
        assert_int_equal(RUN(log_bucket, -least), 63 - bit);
        assert_int_equal(RUN(log_bucket, -most), 63 - bit);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_IN_BOTH(variance_is_of_a_sample_and_rounds_down),
        TEST_IN_BOTH(too_large_a_variance_is_negative),
        TEST_IN_BOTH(variance_does_not_change_with_an_offset),
        TEST_IN_BOTH(variance_is_exact),
        TEST_IN_BOTH(variance_of_very_many_values),
        TEST_IN_BOTH(log_buckets_mirror_around_zero),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
