/* Lists of frames: as text, as output, and as handles. */
#include "compiler/abi/format.h"
#include "runtime/lib/digits.h"
#include "runtime/lib/stack_work.h"

ROUTINE_FUNCTION word list_frame(word slot, word choice, word index) {
    word list = list_ref(slot, choice);
    return index < list_at(list)->count ? *frame_at(list, index) : 0;
}

ROUTINE_FUNCTION word list_count(word slot, word choice) {
    return list_at(list_ref(slot, choice))->count;
}

ROUTINE_FUNCTION word list_length(word slot, word choice) {
    struct frame_list *list = list_at(list_ref(slot, choice));
    if (list->loss)
        count_loss(slot, list->loss - 1);
    list->loss = 0;
    return list->count;
}

/* Adds to LIST_SCRATCH. Returns false if that is full. */
INLINE bool add_frame(word slot, word frame) {
    word list = WORK_REF(slot, scratch);
    word count = list_at(list)->count;
    if (count < MOST_LISTED_FRAMES)
        push_frame(list, frame);
    else if (count == MOST_LISTED_FRAMES)
        cut_list(list, LOSS_DEEP_STACK);
    return count < MOST_LISTED_FRAMES;
}

/* Also sees the NUL behind the text, which ends the last number. */
static long parse_step(word index, const word *slot) {
    struct stack_work *work = stack_work(*slot);
    word byte = index < length_of(work->source) ? *HEAP(uint8_t, text_of(work->source) + index) : 0;
    word letter = (byte | ('a' - 'A')) - 'a';
    if (byte - '0' < 10 || letter < 6) {
        work->number = work->number << 4 | (byte <= '9' ? byte - '0' : letter + 10);
        work->digits++;
        return 0;
    }
    if (work->digits && letter != 'x' - 'a')
        add_frame(*slot, work->number);
    work->number = work->digits = 0;
    return 0;
}

ROUTINE_FUNCTION word list_parse(word slot, word text) {
    struct stack_work *work = stack_work(slot);
    clear_list(WORK_REF(slot, scratch));
    work->source = text;
    work->number = work->digits = 0;
    repeat(at_most(length_of(text) + 1, MOST_REPEATS), parse_step, slot);
    return 0;
}

static long print_step(word index, const word *slot) {
    const struct stack_work *work = stack_work(*slot);
    word frame = *frame_at(work->list, index);
    word *pair = HEAP(word, work->sink + index * 2 * sizeof(word));
    pair[0] = frame;
    pair[1] = FRAME_KIND(frame) == FRAME_USER_ADDRESS ? locate(*slot, frame) : 0;
    return 0;
}

ROUTINE_FUNCTION word list_print(word slot, word choice, word style) {
    word count = list_length(slot, choice);
    word size = sizeof(struct item_header) + count * 2 * sizeof(word);
    word item = record_reserve(slot, size);
    *HEAP(struct item_header, item) =
        (struct item_header){.kind = ITEM_USER_FRAMES, .id = style, .size = size};
    struct stack_work *work = stack_work(slot);
    work->list = list_ref(slot, choice);
    work->sink = item + sizeof(struct item_header);
    repeat(at_most(count, MOST_REPEATS), print_step, slot);
    HEAP(struct slot, slot)->record_length += size;
    return 0;
}

enum {
    LONGEST_FRAME_TEXT = BARE_NUMBER_ROOM + 1
};

/* With a space behind it. The sink has room for LONGEST_FRAME_TEXT. */
INLINE void put_frame(word sink, word frame) {
    put_hex(sink, frame, true);
    word length = length_of(sink);
    *HEAP(char, text_of(sink) + length) = ' ';
    set_length(sink, length + 1);
}

#ifndef __bpf__

void unpack_frames(word string) {
    const struct packed_frames *packed = HEAP(struct packed_frames, string);
    if (!packed->length || packed->zero)
        return;
    word frames[MAX_EXCHANGE_LENGTH / LONGEST_FRAME_TEXT], count = packed->length / sizeof(word) - 1;
    __builtin_memcpy(frames, packed->frames, count * sizeof(word));
    set_length(string, 0);
    for (word index = 0; index < count; index++)
        put_frame(string, frames[index]);
}

#else

/* Half an address would name the wrong function, so there is always room left for the mark. */
static long text_step(word index, const word *slot) {
    const struct stack_work *work = stack_work(*slot);
    word room = room_in(work->sink);
    bool is_cut = room < LONGEST_FRAME_TEXT * (index + 1 < work->limit ? 2 : 1);
    word frame = is_cut ? FRAME_CUT : *frame_at(work->list, index);
    if (room >= LONGEST_FRAME_TEXT)
        put_frame(work->sink, frame);
    count_if_cut(*slot, is_cut);
    return stop_if(is_cut);
}

ROUTINE_FUNCTION word list_text(word slot, word sink, word choice, word most) {
    struct stack_work *work = stack_work(slot);
    work->list = list_ref(slot, choice);
    work->sink = sink;
    work->limit = most < list_at(work->list)->count ? most : list_length(slot, choice);
    repeat(at_most(work->limit, MOST_REPEATS), text_step, slot);
    return 0;
}

ROUTINE_FUNCTION word list_result(word slot, word sink, word choice) {
    return list_text(slot, sink, choice, UINT64_MAX);
}

/* A stack of the usual depth is cheaper to copy in line than by a helper. */
INLINE void copy_frames(word to, word from, word count) {
    const word most_in_line = 24;
    if (count > most_in_line)
        return copy_block(to, from, count * sizeof(word));
    volatile word *to_words = HEAP_ALIGNED(word, to);
    const word *from_words = HEAP_ALIGNED(word, from);
#pragma unroll
    for (word index = 0; index < most_in_line; index++) {
        to_words[index] = from_words[index];
        if (index + 1 == count)
            break;
    }
}

/* The sink is empty. Text that may not fit is made now, so that its cut is counted for each hit. */
ROUTINE_FUNCTION word list_packed(word slot, word sink, word choice) {
    word list = list_ref(slot, choice), count = list_at(list)->count;
    if (!count || count * LONGEST_FRAME_TEXT > SINK_CAPACITY(sink))
        return list_text(slot, sink, choice, UINT64_MAX);
    if (list_at(list)->loss)
        list_length(slot, choice);
    *HEAP_ALIGNED(struct packed_frames, SINK_REF(sink)) =
        (struct packed_frames){.length = (1 + count) * sizeof(word)};
    copy_frames(SINK_REF(sink) + sizeof(struct packed_frames), list + sizeof(struct frame_list), count);
    return 0;
}

ROUTINE_FUNCTION word list_clear(word slot) {
    clear_list(WORK_REF(slot, scratch));
    return 0;
}

/* A user address becomes a place, which is the same in every process. One behind a call moves into it. */
static long add_step(word index, const word *slot) {
    word frame = *frame_at(stack_work(*slot)->list, index);
    if (FRAME_KIND(frame) == FRAME_USER_ADDRESS)
        frame = locate(*slot, frame - (index > 0));
    else if (FRAME_KIND(frame) == FRAME_KERNEL_ADDRESS && frame != FRAME_CUT)
        frame -= index > 0;
    return stop_if(!add_frame(*slot, frame));
}

ROUTINE_FUNCTION word list_add_frames(word slot, word choice) {
    stack_work(slot)->list = list_ref(slot, choice);
    repeat(at_most(list_length(slot, choice), MOST_REPEATS), add_step, slot);
    return 0;
}

static long hash_step(word index, const word *slot) {
    struct stack_work *work = stack_work(*slot);
    work->number = hash_word(work->number, *HEAP_ALIGNED(word, work->source + index * sizeof(word)));
    return 0;
}

/* The id of a note's body, which is its hash. User space gets the note unless it is known to have it. */
INLINE word publish(word slot, enum note_kind kind, word header, word words) {
    struct stack_work *work = stack_work(slot);
    work->source = header + sizeof(struct note_header);
    work->number = kind;
    repeat(at_most(words, MOST_REPEATS), hash_step, slot);
    word id = FRAME_NUMBER(work->number);
    if (*memory_of(id) != id && send_note(header, kind, id, words * sizeof(word), false))
        *memory_of(id) = id;
    return id;
}

ROUTINE_FUNCTION word list_add_text(word slot, word text) {
    word copy = WORK_REF(slot, body);
    string_assign(slot, SINK(copy, STACK_PIECE_BYTES), text);
    add_frame(slot, FRAME(FRAME_TEXT,
                          publish(slot, NOTE_TEXT, WORK_REF(slot, header), 1 + words_of(length_of(copy)))));
    return 0;
}

INLINE word put_handle(word slot, word sink, word id) {
    word was_cut = put_repeated(sink, HANDLE_OPENING[0], 2);
    was_cut |= put_number(slot, sink, id,
                          'x' | CONVERSION_ZERO | CONVERSION_HAS_WIDTH | HANDLE_DIGITS << WIDTH_SHIFT);
    return count_if_cut(slot, was_cut | put_repeated(sink, HANDLE_CLOSING[0], 2));
}

ROUTINE_FUNCTION word list_handle(word slot, word sink) {
    word count = list_length(slot, LIST_SCRATCH);
    if (!count)
        return 0;
    return put_handle(
        slot, sink, publish(slot, NOTE_FRAMES, WORK_REF(slot, scratch_header), FRAME_LIST_WORDS(count) - 1));
}

ROUTINE_FUNCTION word change_text(word slot, word sink, word text, word change) {
    word copy = WORK_REF(slot, body) + sizeof change;
    if (!length_of(text))
        return 0;
    stack_work(slot)->body[0] = change;
    string_assign(slot, SINK(copy, STACK_PIECE_BYTES), text);
    return put_handle(slot, sink,
                      publish(slot, NOTE_CHANGE, WORK_REF(slot, header), 2 + words_of(length_of(copy))));
}

ROUTINE_FUNCTION word late_name(word slot, word sink, word address, word place, word style) {
    *HEAP_ALIGNED(struct late_name, WORK_REF(slot, body)) = (struct late_name){address, place, style};
    count_loss(slot, LOSS_LATE_NAME);
    return put_handle(
        slot, sink,
        publish(slot, NOTE_LATE_NAME, WORK_REF(slot, header), sizeof(struct late_name) / sizeof(word)));
}

#endif
