/* Converts between lists of frames and the strings of hex addresses that backtrace() and ubacktrace() return.
 *
 * A string has room for some 30 addresses. The remaining frames are sent to user space in a note, and the
 * string ends in a FRAME_TAIL, which holds their hash. So equal stacks give equal strings, however deep they
 * are. A FRAME_TAIL is one kind of "rest": a frame that represents the rest of a stack
 * (compiler/abi/frames.h). */
#include "runtime/lib/digits.h"
#include "runtime/lib/notes.h"

/* Parses one byte. The last step gets a NUL, which ends the last number. */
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

enum {
    LONGEST_FRAME_TEXT = BARE_NUMBER_ROOM + 1
};

/* Appends a frame in hex, and a space. The sink must have room for LONGEST_FRAME_TEXT. */
INLINE void put_frame(word sink, word frame) {
    put_hex(sink, frame, true);
    word length = length_of(sink);
    *HEAP(char, text_of(sink) + length) = ' ';
    set_length(sink, length + 1);
}

/* Appends one frame and counts it in `position`. It always leaves room for a FRAME_TAIL. */
static long text_step(word index, const word *slot) {
    struct stack_work *work = stack_work(*slot);
    if (room_in(work->sink) < (word)LONGEST_FRAME_TEXT * (index + 1 < work->limit ? 2 : 1))
        return 1;
    put_frame(work->sink, *frame_at(work->list, index));
    work->position++;
    return 0;
}

INLINE word make_tail(word slot, word choice, word start, word count) {
    word copy = WORK_REF(slot, scratch);
    copy_block(copy + sizeof(struct frame_list),
               list_ref(slot, choice) + sizeof(struct frame_list) + start * sizeof(word),
               count * sizeof(word));
    *list_at(copy) = (struct frame_list){.count = count};
    word frame = FRAME(FRAME_TAIL,
                       publish(slot, NOTE_TAIL, WORK_REF(slot, scratch_header), FRAME_LIST_WORDS(count) - 1));
    stack_work(slot)->tails[at_most(choice, LIST_SCRATCH)] = (struct list_tail){frame, start, count};
    return frame;
}

ROUTINE_FUNCTION word list_text(word slot, word sink, word choice, word most) {
    struct stack_work *work = stack_work(slot);
    work->list = list_ref(slot, choice);
    work->sink = sink;
    work->limit = most < list_at(work->list)->count ? most : list_length(slot, choice);
    work->position = 0;
    repeat(at_most(work->limit, MOST_REPEATS), text_step, slot);
    if (work->position == work->limit)
        return 0;
    if (room_in(sink) < LONGEST_FRAME_TEXT)
        return count_if_cut(slot, true);
    put_frame(sink, make_tail(slot, choice, work->position, work->limit - work->position));
    return 0;
}

/* If the text is the hex form of a rest, returns that rest; otherwise 0. */
INLINE word rest_spelled(word text) {
    if (!CONTROL->stack_state || length_of(text) != REST_TEXT_LENGTH)
        return 0;
    const uint8_t *bytes = HEAP(uint8_t, text_of(text));
    word frame = 0;
    for (word at = 2; at < REST_TEXT_LENGTH; at++)
        frame = frame << 4 | (((bytes[at] & 15) + 9 * (bytes[at] >> 6)) & 15);
    return bytes[0] == '0' && bytes[1] == 'x' && is_rest(frame) ? frame : 0;
}

#ifdef __bpf__

/* Returns the list from which this handler made the FRAME_TAIL `rest`, or LIST_SCRATCH if it made it from
 * neither stack. */
INLINE word list_with_tail(word slot, word rest) {
    const struct list_tail *tails = stack_work(slot)->tails;
    return tails[LIST_KERNEL].frame == rest ? LIST_KERNEL
           : tails[LIST_USER].frame == rest ? LIST_USER
                                            : LIST_SCRATCH;
}

INLINE word length_of_rest(word slot, word rest) {
    word choice = list_with_tail(slot, rest);
    return choice == LIST_SCRATCH ? 1 : stack_work(slot)->tails[at_most(choice, LIST_USER)].count;
}

INLINE word frame_of_rest(word slot, word rest, word index) {
    word choice = list_with_tail(slot, rest);
    word frame = rest;
    if (choice != LIST_SCRATCH)
        frame = list_frame(slot, choice, stack_work(slot)->tails[at_most(choice, LIST_USER)].start + index);
    if (!is_rest(frame))
        return frame;
    count_loss(slot, FRAME_KIND(frame) == FRAME_DEFERRED ? LOSS_EARLY_LOOKUP : LOSS_CUT_STRING);
    return FRAME_CUT;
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

/* Stores a list as a struct packed_frames if that fits, and otherwise as text. The sink must be empty. */
ROUTINE_FUNCTION word list_packed(word slot, word sink, word choice) {
    word list = list_ref(slot, choice), count = list_at(list)->count;
    if (!count || count * sizeof(word) + LONGEST_FRAME_TEXT > SINK_CAPACITY(sink))
        return list_text(slot, sink, choice, UINT64_MAX);
    if (list_at(list)->loss)
        list_length(slot, choice);
    *HEAP_ALIGNED(struct packed_frames, SINK_REF(sink)) =
        (struct packed_frames){.length = (1 + count) * sizeof(word)};
    copy_frames(SINK_REF(sink) + sizeof(struct packed_frames), list + sizeof(struct frame_list), count);
    return 0;
}

#endif

ROUTINE_FUNCTION word rest_length(word slot, word text) {
    word rest = rest_spelled(text);
    return rest ? length_of_rest(slot, rest) : (word)-1;
}

ROUTINE_FUNCTION word rest_frame(word slot, word text, word index) {
    return frame_of_rest(slot, rest_spelled(text), index);
}
