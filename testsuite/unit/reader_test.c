/* Joining the parts of records. Each part here is one system() command, so the queue shows their order. */
#include "compiler/abi/record.h"
#include "runtime/output/reader.h"

#include <setjmp.h>

#include <cmocka.h>

struct part {
    uint32_t slot, number;
    bool is_last;
    char letter;
};

static void check_parts(const struct part *parts, const char *expected, uint64_t incomplete) {
    struct arena arena = {0};
    struct output *output = arena_new(&arena, struct output);
    output->arena = &arena;
    output->stream = arena_new(&arena, struct stream);
    struct reader reader = {.output = output};
    for (const struct part *part = parts; part->letter; part++) {
        struct {
            struct record_header header;
            struct item_header item;
            word length;
            char text[sizeof(word)];
        } record = {
            {part->slot, part->number, part->is_last},
            {ITEM_MESSAGE, MESSAGE_COMMAND, sizeof(record) - sizeof(record.header)},
            1,
            {part->letter},
        };
        reader_take(&reader, &record, sizeof(record));
    }
    reader_finish(&reader);

    const char *letters = "";
    for (size_t i = 0; i < output->commands.added; i++)
        letters = arena_printf(&arena, "%s%s", letters, output->commands.waiting[i]);
    assert_string_equal(letters, expected);
    assert_int_equal(reader.incomplete, incomplete);
    shell_queue_abandon(&output->commands);
    arena_free(&arena);
}

static void parts_of_two_slots_do_not_interleave(void **state) {
    (void)state;
    const struct part parts[] = {
        {1, 0, false, 'a'}, {2, 0, false, 'x'}, {3, 0, true, '-'}, {1, 1, false, 'b'},
        {2, 1, true, 'y'},  {1, 2, true, 'c'},  {1, 0, true, '.'}, {0},
    };
    check_parts(parts, "-xyabc.", 0);
}

static void a_lost_first_or_middle_part_is_counted(void **state) {
    (void)state;
    check_parts((const struct part[]){{1, 1, true, 'b'}, {1, 0, true, '.'}, {0}}, "b.", 1);
    check_parts((const struct part[]){{1, 0, false, 'a'}, {1, 2, true, 'c'}, {0}}, "ac", 1);
}

static void a_lost_last_part_is_counted(void **state) {
    (void)state;
    check_parts((const struct part[]){{1, 0, false, 'a'}, {1, 0, false, 'x'}, {1, 1, true, 'y'}, {0}}, "axy",
                1);
    check_parts((const struct part[]){{1, 0, false, 'a'}, {2, 0, true, '-'}, {0}}, "-a", 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(parts_of_two_slots_do_not_interleave),
        cmocka_unit_test(a_lost_first_or_middle_part_is_counted),
        cmocka_unit_test(a_lost_last_part_is_counted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
