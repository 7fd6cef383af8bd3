/* Arrays against a model, a plain list in insertion order, under random operations. */
#include "runtime/lib/table.h"
#include "testsuite/unit/routine_harness.h"

#include <stdlib.h>
#include <string.h>

enum {
    LONGEST_KEY = 120,
    OPERATIONS = 6000,
    MOST_ROWS = 2048
};

struct shape {
    const char *keys; /* l or s for each */
    uint32_t capacity, roots;
    bool wraps, clears_one_word, is_private;
};

struct value {
    struct statistic statistic;
    struct squares squares;
};

/* All keys of a row follow from its `id`. */
struct row {
    unsigned id;
    word value;
};

static struct shape shape;
static word shape_ref, table_ref, key_strings[MAX_KEYS];
static struct row rows[MOST_ROWS];
static size_t row_count;

#define LAYOUT SHAPE(shape_ref)

static void create_table(struct shape wanted) {
    shape = wanted;
    row_count = 0;
    srandom(1);
    struct table_shape layout = {
        .capacity = shape.capacity,
        .key_count = strlen(shape.keys),
        .root_mask = shape.roots - 1,
        .value_size = sizeof(struct value),
        .cleared_size = shape.clears_one_word ? sizeof(word) : sizeof(struct value),
        .is_private = shape.is_private,
    };
    uint32_t size = TABLE_VALUE + sizeof(struct value);
    for (unsigned key = 0; key < layout.key_count; key++) {
        bool is_string = shape.keys[key] == 's';
        layout.string_keys |= is_string << key;
        layout.key_offset[key] = size;
        layout.last_key = is_string ? key : layout.last_key;
        size += is_string ? STRING_SIZE(LONGEST_KEY) : sizeof(word);
        key_strings[key] = harness_alloc(STRING_SIZE(LONGEST_KEY));
    }
    bool ends_in_text = shape.keys[layout.key_count - 1] == 's';
    for (unsigned index = 0; index < ENTRY_SIZE_COUNT; index++)
        layout.entry_sizes[index] = size - ends_in_text * 48 * (ENTRY_SIZE_COUNT - 1 - index);
    shape_ref = harness_copy(&layout, sizeof layout);
    table_ref = harness_alloc(TABLE_SIZE(shape.roots));
}

/* Rows share most of their keys: only the last tells them all apart. */
static unsigned key_number(unsigned id, unsigned key) {
    return shape.keys[key + 1] ? id % (key + 2) : id;
}

static word long_key(unsigned id, unsigned key) {
    word number = key_number(id, key);
    return number % 2 ? -number : number << 48;
}

/* Empty, short or long, and differing only at the end. */
static const char *string_key(unsigned id, unsigned key) {
    int number = (int)key_number(id, key);
    return number ? arena_printf(&harness.arena, "%0*d", number % LONGEST_KEY, number) : "";
}

static word look_up(unsigned id, bool inserts) {
    for (unsigned key = 0; shape.keys[key]; key++) {
        struct string *string = HEAP(struct string, key_strings[key]);
        string->length = strlen(string_key(id, key));
        strncpy(string->text, string_key(id, key), LONGEST_KEY);
        HEAP(struct slot, harness.slot)->keys[key] =
            shape.keys[key] == 's' ? key_strings[key] : long_key(id, key);
    }

    /* With one key, either kind of routine must find what the other has stored. */
    word only_key = HEAP(struct slot, harness.slot)->keys[0];
    if (!strcmp(shape.keys, "l") && random() % 2)
        return inserts ? RUN(table_insert_long, shape_ref, table_ref, only_key)
                       : RUN(table_find_long, shape_ref, table_ref, only_key);
    if (!strcmp(shape.keys, "s") && random() % 2)
        return inserts ? RUN(table_insert_string, shape_ref, table_ref, only_key)
                       : RUN(table_find_string, shape_ref, table_ref, only_key);
    if (!strchr(shape.keys, 's') && random() % 2)
        return inserts ? RUN(table_insert_longs, shape_ref, table_ref)
                       : RUN(table_find_longs, shape_ref, table_ref);
    return inserts ? RUN(table_insert, shape_ref, table_ref) : RUN(table_find, shape_ref, table_ref);
}

static struct row *row_of(unsigned id) {
    for (size_t index = 0; index < row_count; index++)
        if (rows[index].id == id)
            return &rows[index];
    return NULL;
}

static void remove_row(struct row *row) {
    memmove(row, row + 1, (rows + --row_count - row) * sizeof *row);
}

static void check_insert(unsigned id) {
    const struct row *row = row_of(id);
    word value = look_up(id, true);
    if (row || row_count == shape.capacity)
        assert_int_equal(value, row ? row->value : 0);
    if (!value)
        assert_true(SLOT(harness.slot)->result);
    if (row || (!value && !shape.wraps))
        return;
    if (!value) {
        RUN(table_remove, shape_ref, table_ref, TABLE(table_ref)->oldest + TABLE_VALUE);
        remove_row(rows);
        value = look_up(id, true);
    }
    assert_int_not_equal(value, 0);
    assert_memory_equal(heap_at(value), heap_at(0), LAYOUT->cleared_size);
    memset(heap_at(value), 0xff, sizeof(struct value));
    rows[row_count++] = (struct row){id, value};
}

static void check_find(unsigned id, bool removes) {
    struct row *row = row_of(id);
    word value = look_up(id, false);
    assert_int_equal(value, row ? row->value : 0);
    if (removes && row) {
        RUN(table_remove, shape_ref, table_ref, value);
        remove_row(row);
    }
}

static void check_walk(void) {
    assert_int_equal(TABLE(table_ref)->count, row_count);
    word entry = TABLE(table_ref)->oldest;
    for (const struct row *row = rows; row < rows + row_count; row++) {
        assert_int_equal(entry + TABLE_VALUE, row->value);
        for (unsigned key = 0; shape.keys[key]; key++) {
            word stored = entry + LAYOUT->key_offset[key];
            if (shape.keys[key] == 's')
                assert_string_equal(harness_text(stored), string_key(row->id, key));
            else
                assert_int_equal(*HEAP(word, stored), long_key(row->id, key));
        }
        entry = HEAP(struct table_entry, entry)->newer;
    }
    assert_int_equal(entry, 0);
}

static void follow_model(struct shape wanted) {
    create_table(wanted);
    for (int operation = 1; operation <= OPERATIONS; operation++) {
        unsigned id = random() % (3L * shape.capacity);
        long choice = random() % 4;
        if (choice < 2)
            check_insert(id);
        else
            check_find(id, choice == 2);
        if (operation % 100 == 0)
            check_walk();
        if (operation % 2500 == 0) {
            RUN(table_clear, shape_ref, table_ref);
            row_count = 0;
            check_walk();
        }
    }
}

static void long_keys(void **state) {
    (void)state;
    follow_model((struct shape){"l", 64, 64, .clears_one_word = true});
}

static void string_keys(void **state) {
    (void)state;
    follow_model((struct shape){"s", 64, .roots = 64});
}

static void nine_keys(void **state) {
    (void)state;
    follow_model((struct shape){"lslslslls", 32, .roots = 32});
}

static void wrapping_evicts_the_oldest(void **state) {
    (void)state;
    follow_model((struct shape){"sl", 16, 16, .wraps = true});
    follow_model((struct shape){"l", 1, 1, .wraps = true, .clears_one_word = true});
}

static void one_deep_tree(void **state) {
    (void)state;
    follow_model((struct shape){"l", 300, 1, .clears_one_word = true});
    follow_model((struct shape){"s", 300, 1, .wraps = true});
}

static void equal_hashes_are_not_equal_keys(void **state) {
    (void)state;
    create_table((struct shape){"ls", 2, .roots = 1});
    check_insert(1);
    check_insert(2);
    struct table_entry *wanted = HEAP(struct table_entry, TABLE(table_ref)->oldest);
    HEAP(struct table_entry, TABLE(table_ref)->newest)->hash = wanted->hash;
    check_find(1, false);
}

static void far_entries(void **state) {
    harness_use_far_memory();
    long_keys(state);
    assert_true(TABLE(table_ref)->oldest >= POOL_FAR);
    nine_keys(state);
    one_deep_tree(state);
    follow_model((struct shape){"lll", 100, .roots = 2});
}

static void a_private_table_gets_more_roots(void **state) {
    (void)state;
    follow_model((struct shape){"ls", 1000, 1, .is_private = true});
    assert_in_range(LAYOUT->wide_mask, 511, 1023);
}

static void removed_entries_are_used_again(void **state) {
    (void)state;
    create_table((struct shape){"l", 0, .roots = 4});
    word room = 0;
    for (word round = 0; round < 5; round++) {
        for (word key = 0; key < 100; key++)
            assert_int_not_equal(RUN(table_insert_long, shape_ref, table_ref, round * 100 + key), 0);
        room = room ? room : SLOT(harness.slot)->room;
        assert_int_equal(SLOT(harness.slot)->room, room);
        RUN(table_clear, shape_ref, table_ref);
    }
}

static void regular_keys_spread_over_the_roots(void **state) {
    (void)state;
    create_table((struct shape){"l", 1024, .roots = 1024});
    for (int shift = 0; shift <= 54; shift++) {
        for (word number = 0; number < shape.capacity; number++)
            RUN(table_insert_long, shape_ref, table_ref, number << shift);
        unsigned used = 0;
        for (unsigned root = 0; root < shape.roots; root++)
            used += TABLE(table_ref)->roots[root] != 0;
        assert_in_range(used, shape.roots / 3, shape.roots);
        RUN(table_clear, shape_ref, table_ref);
    }
}

static int compare_rows(const struct table_order *order, const struct row *left, const struct row *right) {
    if (order->by == SORT_BY_STRING)
        return strcmp(string_key(left->id, 0), string_key(right->id, 0));
    int64_t ranks[2];
    for (int side = 0; side < 2; side++) {
        word value = (side ? right : left)->value;
        const struct statistic *statistic = HEAP(struct statistic, value);
        ranks[side] = order->by == SORT_BY_LONG      ? statistic->sum
                      : order->by == SORT_BY_AVERAGE ? statistic->sum / statistic->count
                                                     : (int64_t)statistic_variance(0, value);
    }
    return (ranks[0] > ranks[1]) - (ranks[0] < ranks[1]);
}

static void check_order(enum sort_by by, uint32_t offset, bool descending) {
    word order_ref = harness_alloc(sizeof(struct table_order));
    struct table_order *order = HEAP(struct table_order, order_ref);
    *order = (struct table_order){by, offset, descending, .count = 7};
    assert_true(RUN(table_sort, shape_ref, table_ref, order_ref));

    const struct row *previous = NULL;
    for (size_t taken = 0; taken < row_count; taken++) {
        word value = RUN(table_next_sorted, order_ref) + TABLE_VALUE;
        const struct row *row = rows;
        while (row < rows + row_count && row->value != value)
            row++;
        assert_true(row < rows + row_count);
        if (previous) {
            int comparison = compare_rows(order, previous, row) * (descending ? -1 : 1);
            assert_true(comparison < 0 || (comparison == 0 && previous < row));
        }
        previous = row;
    }
    assert_int_equal(RUN(table_next_sorted, order_ref), 0);
}

static void sorting_is_signed_and_stable(void **state) {
    (void)state;
    static const unsigned sizes[] = {0, 1, 2, 3, 8, 500};
    for (const unsigned *size = sizes; size < sizes + COUNT_OF(sizes); size++) {
        create_table((struct shape){"sl", 512, .roots = 512});
        while (row_count < *size) {
            check_insert(random() % 1000);
            check_find(random() % 1000, true);
        }
        for (const struct row *row = rows; row < rows + row_count; row++) {
            int64_t first = random() % 21 - 10, second = random() % 21 - 10;
            *HEAP(struct value, row->value) =
                (struct value){{.count = 2, .sum = first + second}, {.low = first * first + second * second}};
        }
        for (int descending = 0; descending < 2; descending++) {
            check_order(SORT_BY_LONG, TABLE_VALUE + offsetof(struct statistic, sum), descending);
            check_order(SORT_BY_STRING, LAYOUT->key_offset[0], descending);
            check_order(SORT_BY_AVERAGE, TABLE_VALUE, descending);
            check_order(SORT_BY_VARIANCE, TABLE_VALUE, descending);
        }
    }
}

static void far_entries_are_sorted(void **state) {
    harness_use_far_memory();
    sorting_is_signed_and_stable(state);
}

static void copying_and_zeroing_keep_to_their_size(void **state) {
    (void)state;
    static const size_t sizes[] = {0, 8, 1000, HEAP_SLACK - 8};
    for (const size_t *size = sizes; size < sizes + COUNT_OF(sizes); size++) {
        word from = harness_alloc(*size + 8), to = harness_alloc(*size + 8);
        for (size_t index = 0; index < *size + 8; index++)
            HEAP(uint8_t, from)[index] = 1 + index % 251;
        RUN(heap_copy, to, from, *size);
        assert_memory_equal(heap_at(to), heap_at(from), *size);
        assert_int_equal(*HEAP(word, to + *size), 0);

        RUN(heap_zero, from, *size);
        assert_memory_equal(heap_at(from), heap_at(harness_alloc(*size)), *size);
        assert_int_not_equal(*HEAP(uint8_t, from + *size), 0);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_IN_BOTH(long_keys),
        TEST_IN_BOTH(string_keys),
        TEST_IN_BOTH(nine_keys),
        TEST_IN_BOTH(wrapping_evicts_the_oldest),
        TEST_IN_BOTH(one_deep_tree),
        TEST_IN_BOTH(equal_hashes_are_not_equal_keys),
        TEST_IN_BOTH(removed_entries_are_used_again),
        BPF_TEST(far_entries),
        BPF_TEST(far_entries_are_sorted),
        NATIVE_TEST(a_private_table_gets_more_roots),
        NATIVE_TEST(regular_keys_spread_over_the_roots),
        TEST_IN_BOTH(sorting_is_signed_and_stable),
        TEST_IN_BOTH(copying_and_zeroing_keep_to_their_size),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
