/* What a handler tells user space: its output (compiler/abi/record.h), its errors, its losses, and that the
 * run should end. Only output needs room in the ring; the rest takes effect through struct control. */
#include "compiler/abi/record.h"
#include "runtime/lib/string_words.h"

#ifdef __bpf__

enum {
    MOST_TRIES_WITH_ROOM = 8
};

/* A wake-up costs an interrupt, and the reader also polls. So a record asks for one only when it fills a
 * further eighth of the ring. */
INLINE bool output_record(void *record, word size) {
    word waiting = bpf_ringbuf_query(ring_map, BPF_RB_AVAIL_DATA);
    bool wakes = (waiting ^ (waiting + BPF_RINGBUF_HDR_SZ + size)) >= CONTROL->ring_size / 8;
    word flags = wakes ? BPF_RB_FORCE_WAKEUP : BPF_RB_NO_WAKEUP;
    /* In an NMI the kernel only tries the ring's lock, and fails in the same way as for a full ring. */
    for (int try = 0; try < MOST_TRIES_WITH_ROOM; try++) {
        if (!bpf_ringbuf_output(ring_map, record, at_most(size, HEAP_SLACK), flags))
            return true;
        if (waiting + BPF_RINGBUF_HDR_SZ + size >= CONTROL->ring_size)
            break;
    }
    return false;
}

/* Wakes the reader with a discarded record. If the ring has no room even for that, the reader is awake
 * already. */
INLINE void wake_reader(void) {
    void *nothing = bpf_ringbuf_reserve(ring_map, sizeof(word), 0);
    if (nothing)
        bpf_ringbuf_discard(nothing, BPF_RB_FORCE_WAKEUP);
}

#else

#include "runtime/lib/native.h"

INLINE bool output_record(void *record, word size) {
    return deliver_record(record, size);
}

INLINE void wake_reader(void) {}

#endif

/* Global only so that the verifier checks it once. */
word send_part(word slot, word is_last);

INLINE void fail_run(void) {
    if (__sync_lock_test_and_set(&CONTROL->state, STATE_FAILED) != STATE_FAILED)
        wake_reader();
}

INLINE void add_losses(word loss, word count) {
    word counter = HEAP_CONTROL + offsetof(struct control, losses) + loss * sizeof(word);
    if (loss < LOSS_COUNT)
        __sync_fetch_and_add(HEAP_ALIGNED(word, counter), count);
}

ROUTINE_FUNCTION word count_losses(word slot, word loss, word count) {
    (void)slot;
    add_losses(loss, count);
    return 0;
}

ROUTINE_FUNCTION word note_unreadable(word slot, word address) {
    (void)slot;
    if (address)
        add_losses(LOSS_USER_MEMORY, 1);
    return 0;
}

ROUTINE_FUNCTION word count_loss(word slot, word loss) {
    (void)slot;
    struct control *control = CONTROL;
    add_losses(loss, 1);

    bool is_limited = loss == LOSS_NO_SLOT || loss == LOSS_LOCK_TIMEOUT;
    if (is_limited &&
        control->losses[LOSS_NO_SLOT] + control->losses[LOSS_LOCK_TIMEOUT] > control->max_skipped)
        fail_run();
    return 0;
}

/* Returns whether the part was sent. A lost one still uses up its number, so that the reader sees the gap. */
ROUTINE_FUNCTION word send_part(word slot_ref, word is_last) {
    struct slot *slot = HEAP(struct slot, slot_ref);
    struct record_header *header = HEAP(struct record_header, slot_ref + CONTROL->record_offset);
    *header = (struct record_header){.slot = slot_ref, .part = slot->record_parts, .is_last = is_last};
    word size = sizeof *header + slot->record_length;
    slot->record_length = 0;
    slot->record_parts = is_last ? 0 : slot->record_parts + 1;

    if (output_record(header, size))
        return true;
    __sync_fetch_and_add(&CONTROL->losses[LOSS_RING_FULL], 1);
    return false;
}

ROUTINE_FUNCTION word record_send(word slot) {
    send_part(slot, true);
    return 0;
}

ROUTINE_FUNCTION word record_reserve(word slot_ref, word size) {
    const struct slot *slot = HEAP(struct slot, slot_ref);
    const struct control *control = CONTROL;
    if (sizeof(struct record_header) + slot->record_length + size > control->record_capacity)
        send_part(slot_ref, false);
    return slot_ref + control->record_offset + sizeof(struct record_header) + slot->record_length;
}

ROUTINE_FUNCTION word record_put_string(word slot, word ref, word string) {
    (void)slot;
    return ref + copy_string_words(ref, string);
}

/* Adds an item that ends in a string, and returns the ref of the `gap` bytes before that string. */
INLINE word add_item(word slot, enum item_kind kind, word id, word gap, word string) {
    word size = sizeof(struct item_header) + gap + sizeof(struct string) +
                words_of(HEAP(struct string, string)->length) * sizeof(word);
    word item = record_reserve(slot, size);
    *HEAP(struct item_header, item) = (struct item_header){.kind = kind, .id = id, .size = size};
    record_put_string(slot, item + sizeof(struct item_header) + gap, string);
    HEAP(struct slot, slot)->record_length += size;
    return item + sizeof(struct item_header);
}

ROUTINE_FUNCTION word record_message(word slot, word kind, word text) {
    add_item(slot, ITEM_MESSAGE, kind, 0, text);
    return 0;
}

#ifdef __bpf__
ROUTINE_FUNCTION word record_stamp(word slot) {
    const word size = sizeof(struct item_header) + sizeof(struct stamp);
    word item = record_reserve(slot, size);
    *HEAP(struct item_header, item) = (struct item_header){.kind = ITEM_STAMP, .size = size};
    struct stamp *stamp = HEAP(struct stamp, item + sizeof(struct item_header));
    stamp->time_ns = bpf_ktime_get_ns();
    stamp->pid_and_tid = bpf_get_current_pid_tgid();
    bpf_get_current_comm(stamp->name, sizeof stamp->name);
    HEAP(struct slot, slot)->record_length += size;
    return 0;
}
#endif

INLINE void keep_lost_fault(word slot, word text) {
    struct control *control = CONTROL;
    if (__sync_lock_test_and_set(&control->has_lost_fault, 1))
        return;
    word length = HEAP(struct string, text)->length;
    if (length > sizeof control->lost_fault.text) {
        length = sizeof control->lost_fault.text;
        __sync_fetch_and_add(&control->losses[LOSS_CUT_STRING], 1);
    }
    control->lost_fault.fault = HEAP(struct slot, slot)->fault;
    control->lost_fault.length = length;
    copy_block(HEAP_CONTROL + offsetof(struct control, lost_fault.text), text + sizeof(struct string),
               length);
}

ROUTINE_FUNCTION word report_fault(word slot) {
    struct control *control = CONTROL;
    word text = slot + control->error_text_offset;
    word fault = add_item(slot, ITEM_FAULT, 0, sizeof(struct fault), text);
    *HEAP(struct fault, fault) = HEAP(struct slot, slot)->fault;

    /* The record goes first, so that a reader who sees the run fail can tell why. */
    if (!send_part(slot, true))
        keep_lost_fault(slot, text);
    word earlier_errors = __sync_fetch_and_add(&control->errors, 1);
    if (earlier_errors >= control->max_errors)
        fail_run();
    else if (!earlier_errors)
        wake_reader();
    return 0;
}

ROUTINE_FUNCTION word request_exit(word slot) {
    (void)slot;
    word *state = &CONTROL->state;
    if (__sync_val_compare_and_swap(state, STATE_STARTING, STATE_EXITING) == STATE_STARTING ||
        __sync_val_compare_and_swap(state, STATE_RUNNING, STATE_EXITING) == STATE_RUNNING)
        wake_reader();
    return 0;
}
