/* What handlers tell user space: records, errors, losses and the end of the run. */
#include "testsuite/unit/routine_harness.h"

#include <string.h>
#include <sys/epoll.h>
#include <unistd.h>

#define OWN_SLOT SLOT(harness.slot)

static const struct fault some_fault = {.location = 3, .format = 4096, .detail = 0xbad};

static void send_bytes(size_t size) {
    RUN(record_reserve, size);
    OWN_SLOT->record_length += size;
    RUN(record_send);
}

static void fill_ring(void) {
    while (!CONTROL->losses[LOSS_RING_FULL])
        send_bytes(1024);
    while (CONTROL->losses[LOSS_RING_FULL] < 2)
        send_bytes(0);
}

static void raise_fault(const char *text) {
    OWN_SLOT->fault = some_fault;
    RUN(record_put_string, harness.slot + CONTROL->error_text_offset, harness_string(text));
    RUN(report_fault);
}

/* Checks an item that ends in a string, and returns the next item. */
static const char *check_item(const char *item, enum item_kind kind, unsigned id, size_t gap,
                              const char *text) {
    const struct item_header *header = (const struct item_header *)item;
    assert_int_equal(header->kind, kind);
    assert_int_equal(header->id, id);
    assert_int_equal(header->size, sizeof *header + gap + sizeof(word) + (strlen(text) + 7) / 8 * 8);
    assert_string_equal(
        harness_text(harness_copy(item + sizeof *header + gap, header->size - sizeof *header - gap)), text);
    return item + header->size;
}

static void a_hit_sends_one_record(void **state) {
    (void)state;
    RUN(record_message, MESSAGE_WARNING, harness_string("first"));
    RUN(record_message, MESSAGE_COMMAND, harness_string(""));
    assert_int_equal(harness_read_records(), 0);
    RUN(record_send);
    assert_int_equal(harness_read_records(), 1);

    const struct harness_record *record = harness.records.items;
    assert_int_equal(record->header.slot, harness.slot);
    assert_int_equal(record->header.part, 0);
    assert_true(record->header.is_last);
    const char *item = check_item(record->items, ITEM_MESSAGE, MESSAGE_WARNING, 0, "first");
    assert_ptr_equal(check_item(item, ITEM_MESSAGE, MESSAGE_COMMAND, 0, ""), record->items + record->size);
    assert_int_equal(OWN_SLOT->record_length, 0);
}

static void long_output_goes_in_numbered_parts(void **state) {
    (void)state;
    for (int number = 0; number < 10; number++)
        RUN(record_message, MESSAGE_WARNING, harness_string(arena_printf(&harness.arena, "%500d", number)));
    RUN(record_send);
    assert_int_equal(harness_read_records(), 4);

    int number = 0;
    for (unsigned part = 0; part < 4; part++) {
        const struct harness_record *record = &harness.records.items[part];
        assert_int_equal(record->header.part, part);
        assert_int_equal(record->header.is_last, part == 3);
        for (const char *item = record->items; item < record->items + record->size;)
            item = check_item(item, ITEM_MESSAGE, 0, 0, arena_printf(&harness.arena, "%500d", number++));
    }
    assert_int_equal(number, 10);
    assert_int_equal(OWN_SLOT->record_parts, 0);
}

static void every_record_arrives_or_is_counted(void **state) {
    (void)state;
    for (int sent = 0; sent < 100; sent++)
        send_bytes(1024);
    assert_int_not_equal(CONTROL->losses[LOSS_RING_FULL], 0);
    assert_int_equal(harness_read_records() + CONTROL->losses[LOSS_RING_FULL], 100);
    assert_int_equal(CONTROL->state, STATE_RUNNING);
}

static void an_error_past_the_limit_fails_the_run(void **state) {
    (void)state;
    CONTROL->max_errors = 1;
    raise_fault("one");
    assert_int_equal(CONTROL->state, STATE_RUNNING);
    raise_fault("two");
    assert_int_equal(CONTROL->state, STATE_FAILED);
    assert_int_equal(CONTROL->errors, 2);
    assert_false(CONTROL->has_lost_fault);

    assert_int_equal(harness_read_records(), 2);
    const char *item = harness.records.items[1].items;
    check_item(item, ITEM_FAULT, 0, sizeof some_fault, "two");
    assert_memory_equal(item + sizeof(struct item_header), &some_fault, sizeof some_fault);
}

static void errors_may_have_no_limit(void **state) {
    (void)state;
    CONTROL->max_errors = -1;
    raise_fault("");
    assert_int_equal(CONTROL->state, STATE_RUNNING);
}

static void a_full_ring_stops_neither_exit_nor_errors(void **state) {
    (void)state;
    fill_ring();
    RUN(request_exit);
    assert_int_equal(CONTROL->state, STATE_EXITING);
    raise_fault("the first one");
    raise_fault("another");
    assert_int_equal(CONTROL->state, STATE_FAILED);
    assert_true(CONTROL->has_lost_fault);
    assert_memory_equal(&CONTROL->lost_fault.fault, &some_fault, sizeof some_fault);
    assert_string_equal(harness_text(HEAP_CONTROL + offsetof(struct control, lost_fault.length)),
                        "the first one");
}

static void exit_never_hides_a_failure(void **state) {
    (void)state;
    for (word before = STATE_STARTING; before <= STATE_FAILED; before++) {
        CONTROL->state = before;
        RUN(request_exit);
        assert_int_equal(CONTROL->state, before == STATE_FAILED ? STATE_FAILED : STATE_EXITING);
    }
    assert_int_equal(harness_read_records(), 0);
}

static void only_some_skips_fail_the_run(void **state) {
    (void)state;
    CONTROL->max_skipped = 2;
    for (word loss = 0; loss <= LOSS_COUNT; loss++)
        RUN(count_loss, loss);
    for (word loss = 0; loss < LOSS_COUNT; loss++)
        assert_int_equal(CONTROL->losses[loss], 1);
    assert_false(CONTROL->has_lost_fault);
    assert_int_equal(CONTROL->state, STATE_RUNNING);
    RUN(count_loss, LOSS_LOCK_TIMEOUT);
    assert_int_equal(CONTROL->state, STATE_FAILED);
}

/* An edge-triggered wait sees wake-ups, and not merely records. */
static void the_reader_wakes_for_a_batch_or_an_exit(void **state) {
    (void)state;
    struct epoll_event event = {.events = EPOLLIN | EPOLLET};
    int reader = epoll_create1(EPOLL_CLOEXEC);
    assert_int_equal(epoll_ctl(reader, EPOLL_CTL_ADD, harness.maps.fds[MAP_RING], &event), 0);

    for (int sent = 1; sent < HARNESS_RING_SIZE / 8 / 1024; sent++)
        send_bytes(1024);
    assert_int_equal(epoll_wait(reader, &event, 1, 20), 0);
    send_bytes(1024);
    assert_int_equal(epoll_wait(reader, &event, 1, 10000), 1);
    send_bytes(1024);
    assert_int_equal(epoll_wait(reader, &event, 1, 20), 0);
    RUN(request_exit);
    assert_int_equal(epoll_wait(reader, &event, 1, 10000), 1);
    close(reader);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_IN_BOTH(a_hit_sends_one_record),
        TEST_IN_BOTH(long_output_goes_in_numbered_parts),
        BPF_TEST(every_record_arrives_or_is_counted),
        TEST_IN_BOTH(an_error_past_the_limit_fails_the_run),
        TEST_IN_BOTH(errors_may_have_no_limit),
        BPF_TEST(a_full_ring_stops_neither_exit_nor_errors),
        TEST_IN_BOTH(exit_never_hides_a_failure),
        TEST_IN_BOTH(only_some_skips_fail_the_run),
        BPF_TEST(the_reader_wakes_for_a_batch_or_an_exit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
