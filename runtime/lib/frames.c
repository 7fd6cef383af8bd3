/* Routines on lists of frames: they read them, print them, and turn them into handles.
 *
 * A handle is a short string that represents a whole stack or a long text. A "late name" is a similar
 * placeholder for a name from a file whose tables are not loaded yet. User space replaces both when it prints
 * them (compiler/abi/frame_text.h). */
#include "compiler/abi/format.h"
#include "runtime/lib/field.h"
#include "runtime/lib/notes.h"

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

ROUTINE_FUNCTION word list_put_kernel_frame(word slot, word index, word frame) {
    word list = WORK_REF(slot, kernel);
    *list_at(list) = (struct frame_list){.count = at_most(index, MOST_KERNEL_FRAMES)};
    stack_work(slot)->tails[LIST_KERNEL].frame = 0;
    push_frame(list, frame);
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

INLINE word print_list(word slot, word choice, word style) {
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

ROUTINE_FUNCTION word list_print(word slot, word style) {
    return print_list(slot, LIST_USER, style);
}

ROUTINE_FUNCTION word list_print_parsed(word slot, word style) {
    return print_list(slot, LIST_SCRATCH, style);
}

ROUTINE_FUNCTION word stored_length(word slot, word text) {
    (void)slot;
    return length_of(text);
}

ROUTINE_FUNCTION word rest_print(word slot, word rest) {
    const word size = sizeof(struct item_header) + 2 * sizeof(word);
    word item = record_reserve(slot, size);
    *HEAP(struct item_header, item) =
        (struct item_header){.kind = ITEM_USER_FRAMES, .id = STYLE_KERNEL, .size = size};
    word *pair = HEAP(word, item + sizeof(struct item_header));
    pair[0] = rest;
    pair[1] = 0;
    HEAP(struct slot, slot)->record_length += size;
    return 0;
}

#ifdef __bpf__

ROUTINE_FUNCTION word list_clear(word slot) {
    clear_list(WORK_REF(slot, scratch));
    return 0;
}

/* Copies up to `most` frames while they are of that kind, and returns how many. */
INLINE word copy_frames_of_kind(const word *from, volatile word *to, word most, word kind, word lowering) {
    enum {
        FRAMES_PER_STEP = 16
    };
#pragma unroll
    for (word index = 0; index < FRAMES_PER_STEP; index++) {
        if (index == most || from[index] - FRAME(kind, 0) >= FRAME_NUMBER(FRAME_CUT))
            return index;
        to[index] = from[index] - lowering;
    }
    return FRAMES_PER_STEP;
}

/* Adds the frames from `position` on that need no look-up. `source` has them, up to `source_end`. */
INLINE void add_plain_frames(word slot) {
    struct stack_work *work = stack_work(slot);
    word scratch = WORK_REF(slot, scratch), count = list_at(scratch)->count;
    word is_kernel = work->outcome, position = work->position;
    word most = at_most(excess_of(work->source_end, position), excess_of(MOST_LISTED_FRAMES, count));
    volatile word *to = frame_at(scratch, count);
    work->digits = copy_frames_of_kind(HEAP_ALIGNED(word, work->source + position * sizeof(word)), to, most,
                                       work->number, is_kernel);
    FORGET_VALUES();
    if (!work->position && work->digits)
        *to += work->outcome;
    list_at(scratch)->count += work->digits;
    work->position += work->digits;
}

/* Adds some frames to LIST_SCRATCH. A user address becomes a file address, which is the same in every
 * process. A return address is lowered by one, so that it lies within the call instruction. */
static long add_step(word turn, const word *slot) {
    (void)turn;
    struct stack_work *work = stack_work(*slot);
    add_plain_frames(*slot);
    if (work->digits)
        return stop_if(work->position >= list_at(work->list)->count);
    word index = work->position++, frame = *frame_at(work->list, index);
    if (FRAME_KIND(frame) == FRAME_USER_ADDRESS)
        frame = locate_quickly(*slot, frame - (index > 0));
    return stop_if(!add_frame(*slot, frame) || work->position >= list_at(work->list)->count);
}

ROUTINE_FUNCTION word list_add_frames(word slot, word choice) {
    struct stack_work *work = stack_work(slot);
    word count = list_length(slot, choice), is_kernel = choice == LIST_KERNEL;
    work->list = list_ref(slot, choice);
    work->position = 0;
    work->outcome = is_kernel;
    work->number = is_kernel ? FRAME_KERNEL_ADDRESS : FRAME_FILE_ADDRESS;
    work->source = is_kernel ? work->list + sizeof(struct frame_list) : WORK_REF(slot, located);
    work->source_end = is_kernel ? count : work->located_count;
    repeat(at_most(count, MOST_REPEATS), add_step, slot);
    return 0;
}

ROUTINE_FUNCTION word list_add_text(word slot, word text) {
    word copy = WORK_REF(slot, body);
    string_assign(slot, SINK(copy, STACK_PIECE_BYTES), text);
    add_frame(slot, FRAME(FRAME_TEXT,
                          publish(slot, NOTE_TEXT, WORK_REF(slot, header), 1 + words_of(length_of(copy)))));
    return 0;
}

INLINE word put_handle(word slot, word sink, const char *opening, word id) {
    word high = packed_hex(id >> 32, TO_LOWER_CASE) >> 8, low = packed_hex(id, TO_LOWER_CASE);
    word *text = stack_work(slot)->body;
    _Static_assert(HANDLE_DIGITS == 15 && HANDLE_LENGTH == 19, "the shifts below");
    text[0] = PACK(opening[0], opening[1]) | high << 16;
    text[1] = high >> 48 | low << 8;
    text[2] = low >> 56 | PACK(HANDLE_CLOSING[0], HANDLE_CLOSING[1]) << 8;
    return count_if_cut(slot, put_bytes(sink, WORK_REF(slot, body), HANDLE_LENGTH));
}

ROUTINE_FUNCTION word list_handle(word slot, word sink) {
    word count = list_length(slot, LIST_SCRATCH);
    if (!count)
        return 0;
    return put_handle(
        slot, sink, HANDLE_OPENING,
        publish(slot, NOTE_FRAMES, WORK_REF(slot, scratch_header), FRAME_LIST_WORDS(count) - 1));
}

ROUTINE_FUNCTION word change_text(word slot, word sink, word text, word change) {
    word copy = WORK_REF(slot, body) + sizeof change;
    if (!length_of(text))
        return 0;
    stack_work(slot)->body[0] = change;
    string_assign(slot, SINK(copy, STACK_PIECE_BYTES), text);
    return put_handle(slot, sink, HANDLE_OPENING,
                      publish(slot, NOTE_CHANGE, WORK_REF(slot, header), 2 + words_of(length_of(copy))));
}

ROUTINE_FUNCTION word late_name(word slot, word sink, word address, word file_address, word style) {
    *HEAP_ALIGNED(struct late_name, WORK_REF(slot, body)) = (struct late_name){address, file_address, style};
    return put_handle(
        slot, sink, LATE_NAME_OPENING,
        publish(slot, NOTE_LATE_NAME, WORK_REF(slot, header), sizeof(struct late_name) / sizeof(word)));
}

/* Stops if LATE_NAME_OPENING starts at any byte of the text's word number `index`. */
static long find_late_name_step(word index, const word *text) {
    word at = text_of(*text) + index * sizeof(word);
    word differences = (*HEAP(unaligned_word, at) ^ LATE_NAME_OPENING[0] * EACH_BYTE) |
                       (*HEAP(unaligned_word, at + 1) ^ LATE_NAME_OPENING[1] * EACH_BYTE);
    return stop_if(nul_marks(differences));
}

/* Returns whether the text holds a late name, and counts the loss if so. A late name is longer than two
 * words, so it must start before the text's last whole word. */
ROUTINE_FUNCTION word lacks_name(word slot, word text) {
    if (length_of(text) < HANDLE_LENGTH)
        return false;
    word words = length_of(text) / sizeof(word) - 1;
    if (repeat(at_most(words + 1, MOST_REPEATS), find_late_name_step, text) > words)
        return false;
    count_loss(slot, LOSS_LATE_NAME);
    return true;
}

#endif
