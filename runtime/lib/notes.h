/* Sends notes: the records by which routines tell runtime/symbols of mappings, stacks and texts. */
#pragma once

#include "runtime/lib/stack_work.h"

#ifndef __bpf__
/* The interpreter's notes need no ring. */
void take_native_note(const struct item_header *note);
#endif

/* `header` is the ref of a struct note_header, with the body behind it. Returns whether it was sent. */
INLINE bool send_note(word header, enum note_kind kind, word subject, word body_size, bool is_urgent) {
    word size = sizeof(struct note_header) + words_of(body_size) * sizeof(word);
    struct note_header *note = HEAP_ALIGNED(struct note_header, header);
    *note = (struct note_header){
        .record.is_last = true,
        .item = {.kind = ITEM_NOTE, .id = kind, .size = size - sizeof(struct record_header)},
        .subject = subject,
    };
#ifdef __bpf__
    is_urgent |= bpf_ringbuf_query(ring_map, BPF_RB_AVAIL_DATA) > CONTROL->ring_size / 8;
    if (!bpf_ringbuf_output(ring_map, note, at_most(size, HEAP_SLACK),
                            is_urgent ? BPF_RB_FORCE_WAKEUP : BPF_RB_NO_WAKEUP))
        return true;
    __sync_fetch_and_add(&CONTROL->losses[LOSS_RING_FULL], 1);
    return false;
#else
    (void)is_urgent;
    take_native_note(&note->item);
    return true;
#endif
}

/* Hashes some of the words from `source` to `source_end`. A step of bpf_loop costs more than a word does. */
__attribute__((unused)) static long hash_note_step(word index, const word *slot) {
    (void)index;
    struct stack_work *work = stack_work(*slot);
    const word *words = HEAP_ALIGNED(word, work->source);
    word hash = work->number, left = work->source_end - work->source;
#pragma GCC unroll 8
    for (word at = 0; at < WORDS_PER_STEP; at++) {
        if (left <= at * sizeof(word))
            break;
        hash = hash_word(hash, words[at]);
    }
    work->number = hash;
    work->source += WORDS_PER_STEP * sizeof(word);
    return stop_if(left <= WORDS_PER_STEP * sizeof(word));
}

/* Returns whether user space is known to have the note. The interpreter always sends it again, since a
 * handler's note may still be in the ring. */
INLINE bool was_sent(word id) {
#ifdef __bpf__
    return *memory_of(id) == id;
#else
    (void)id;
    return false;
#endif
}

/* Sends a note unless user space is known to have it. Returns its id, which is the hash of its body. */
INLINE word publish(word slot, enum note_kind kind, word header, word words) {
    struct stack_work *work = stack_work(slot);
    work->source = header + sizeof(struct note_header);
    work->number = hash_word(0, kind);
    work->source_end = work->source + words * sizeof(word);
    repeat(MOST_REPEATS, hash_note_step, slot);
    word id = kind == NOTE_TAIL ? REST_ID(work->number) : FRAME_NUMBER(work->number);
    if (!was_sent(id) && send_note(header, kind, id, words * sizeof(word), false))
        *memory_of(id) = id;
    return id;
}
