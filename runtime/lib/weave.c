/* Weaves the frames of an interpreter into the native frames of LIST_USER (compiler/abi/languages.h).
 *
 * The interpreter's frames are first listed in LIST_SCRATCH, where a flag ends each call of its loop. The
 * native frames in that loop are then paired with those calls, innermost first. */
#include "runtime/lib/language_walk.h"
#include "runtime/lib/notes.h"

enum {
    MOST_PIECE_BYTES = STACK_PIECE_BYTES,
    MOST_PROLOGUE_BYTES = 1024,
};

/* Global only so that the verifier checks them once. */
word publish_code(word slot);
word merge_frames(word slot, word ending);

/* Copies to a ref and pads to whole words. Returns whether the memory could be read. */
INLINE bool copy_padded(word to, word address, word size, word most) {
    size = at_most(size, most);
    *HEAP_ALIGNED(word, to + size / sizeof(word) * sizeof(word)) = 0;
    return copy_from_process(heap_at(to), address, size);
}

static long send_lines_step(word index, const word *slot) {
    struct stack_work *work = stack_work(*slot);
    struct lines_note *note = (struct lines_note *)work->body;
    word offset = FIRST_LINE_BYTES + index * MOST_PIECE_BYTES;
    if (offset >= work->language.code.line_bytes) {
        *memory_of(work->source) = work->source;
        return 1;
    }
    note->offset = offset;
    note->size = at_most(work->language.code.line_bytes - offset, MOST_PIECE_BYTES);
    return stop_if(
        !copy_padded(WORK_REF(*slot, body) + sizeof *note, work->language.lines + offset, note->size,
                     MOST_PIECE_BYTES) ||
        !send_note(WORK_REF(*slot, header), NOTE_LINES, work->number, sizeof *note + note->size, false));
}

/* Returns the id of the code that the walk has found, and tells user space of it unless that was done before.
 * The id is a hash of the texts, since an interpreter reuses the addresses of code that it has freed. */
ROUTINE_FUNCTION word publish_code(word slot) {
    struct stack_work *work = stack_work(slot);
    struct code_note *code = &work->language.code;
    code->language = work->language.facts.language;
    code->name.size = at_most(code->name.size, MOST_CODE_TEXT_BYTES);
    code->file.size = at_most(code->file.size, MOST_CODE_TEXT_BYTES);
    code->line_bytes = at_most(code->line_bytes, MOST_LINE_BYTES);

    word end = WORK_REF(slot, body) + sizeof *code;
    copy_padded(end, work->language.name, code->name.size, MOST_CODE_TEXT_BYTES);
    end += words_of(code->name.size) * sizeof(word);
    copy_padded(end, work->language.file, code->file.size, MOST_CODE_TEXT_BYTES);
    end += words_of(code->file.size) * sizeof(word);
    if (!copy_padded(end, work->language.lines, code->line_bytes, FIRST_LINE_BYTES))
        code->line_bytes = 0;
    end += words_of(at_most(code->line_bytes, FIRST_LINE_BYTES)) * sizeof(word);
    code->lines_address = code->line_bytes > FIRST_LINE_BYTES ? work->language.lines : 0;
    *(struct code_note *)work->body = *code;

    word id = publish(slot, NOTE_CODE, WORK_REF(slot, header), (end - WORK_REF(slot, body)) / sizeof(word));
    work->number = id;
    work->source = hash_word(id, NOTE_LINES);
    if (code->lines_address && *memory_of(id) == id && !was_sent(work->source))
        repeat(MOST_LINE_BYTES / MOST_PIECE_BYTES + 1, send_lines_step, slot);
    return id;
}

static long walk_step(word index, const word *slot) {
    (void)index;
    struct language_work *work = language_work(*slot);
    word list = WORK_REF(*slot, scratch);
    word step = work->facts.language == LANGUAGE_PYTHON ? next_python_frame(*slot) : next_ruby_frame(*slot);
    if (step == WALK_ENDED || step == WALK_TORN) {
        work->loss = step == WALK_TORN ? 1 + LOSS_TORN_STACK : 0;
        return 1;
    }
    if (work->frames >= at_most(work->limit, MOST_WOVEN_FRAMES) || list_at(list)->count >= MOST_USER_FRAMES)
        return 1;
    word frame = work->ends_call ? ENDS_CALL : 0;
    work->calls += frame / ENDS_CALL;
    if (step == WALK_FRAME) {
        frame |= CODE_KEY(publish_code(*slot)) | at_most(work->position, UNKNOWN_POSITION);
        work->frames++;
    }
    if (frame)
        push_frame(list, frame);
    return 0;
}

/* Moves a native frame up, to make room for all of the interpreter's frames below it, and counts it if it is
 * in the loop. */
static long move_step(word index, const word *slot) {
    struct language_work *work = language_work(*slot);
    word list = WORK_REF(*slot, user), to = work->native_end - 1 - index, from = to - work->frames;
    word frame = *frame_at(list, to) = *frame_at(list, from);
    if (is_in_loop(&work->facts.loop, frame)) {
        work->loop_frames++;
        work->is_innermost_loop = from <= 1;
    }
    return 0;
}

/* Adds the next frame of the result: one of the interpreter's while a call's frames are due, and otherwise a
 * native one. */
static long merge_step(word index, const word *slot) {
    (void)index;
    struct language_work *work = language_work(*slot);
    word list = WORK_REF(*slot, user), waiting = WORK_REF(*slot, scratch), frame;
    bool has_native = work->next_native < work->native_end;
    if (work->taken < list_at(waiting)->count && (work->calls_due || !(has_native || work->is_deferred))) {
        frame = *frame_at(waiting, work->taken++);
        /* Any frames beyond the last call stay with it. */
        if (frame & ENDS_CALL && --work->calls && work->calls_due)
            work->calls_due--;
        frame &= ~ENDS_CALL;
    } else if (has_native) {
        frame = *frame_at(list, work->next_native++);
        word is_call = is_in_loop(&work->facts.loop, frame);
        if (is_call && work->skipped_loops) {
            work->skipped_loops--;
        } else if (is_call) {
            work->calls_due = 1 + work->extra_calls;
            work->extra_calls = 0;
        }
    } else {
        return 1;
    }
    if (frame && list_at(list)->count >= work->limit) {
        work->loss = 1 + loss_at_limit(work->limit, MOST_USER_FRAMES);
        work->is_deferred = false;
        return 1;
    }
    if (frame)
        push_frame(list, frame);
    return 0;
}

/* Sends the frames that are left, for user space to weave into those that it unwinds. */
INLINE void defer_frames(word slot, word rest) {
    struct stack_work *work = stack_work(slot);
    struct woven_note *note = (struct woven_note *)work->body;
    const word most = (sizeof work->body - sizeof *note) / sizeof(word) - 1;
    word waiting = WORK_REF(slot, scratch), frames = WORK_REF(slot, body) + sizeof *note;
    word left = list_at(waiting)->count - work->language.taken, count = at_most(left, most);
    if (left > most)
        work->language.loss = 1 + LOSS_EARLY_LOOKUP;
    copy_block(WORK_REF(slot, body), WORK_REF(slot, language.facts.loop), sizeof note->loop);
    copy_block(frames, waiting + sizeof(struct frame_list) + work->language.taken * sizeof(word),
               count * sizeof(word));
    if (work->language.loss) {
        count_loss(slot, work->language.loss - 1);
        *HEAP_ALIGNED(word, frames + count++ * sizeof(word)) = FRAME_CUT;
    }
    note->count = count;
    send_note(WORK_REF(slot, header), NOTE_WOVEN, FRAME_NUMBER(rest), sizeof *note + count * sizeof(word),
              false);
}

/* `ending` is the last item of LIST_USER, which may be a FRAME_CUT or a FRAME_DEFERRED. */
ROUTINE_FUNCTION word merge_frames(word slot, word ending) {
    struct language_work *work = language_work(slot);
    word list = WORK_REF(slot, user);
    work->is_deferred = FRAME_KIND(ending) == FRAME_DEFERRED;
    bool is_whole = ending != FRAME_CUT && !work->is_deferred;
    word natives = list_at(list)->count - !is_whole;
    if (ending == FRAME_CUT && !work->loss)
        work->loss = list_at(list)->loss;
    if (natives + work->frames > MOST_USER_FRAMES) {
        natives = MOST_USER_FRAMES - work->frames;
        work->loss = 1 + LOSS_DEEP_STACK;
        work->is_deferred = false;
    }
    work->next_native = work->frames;
    work->native_end = work->frames + natives;
    work->loop_frames = work->is_innermost_loop = work->calls_due = work->taken = 0;
    repeat(at_most(natives, MOST_USER_FRAMES), move_step, slot);

    /* The two counts differ while the innermost call starts or ends: an interpreter may push a frame before
     * it calls the loop, or only once it is in there. */
    work->extra_calls = work->skipped_loops = 0;
    if (!work->loss && !work->is_deferred) {
        if (work->calls > work->loop_frames)
            work->extra_calls = work->calls - work->loop_frames;
        else if (work->calls < work->loop_frames)
            work->skipped_loops = work->is_innermost_loop;
    }
    clear_list(list);
    stack_work(slot)->located_count = 0;
    repeat(2 * MOST_LISTED_FRAMES, merge_step, slot);
    return 0;
}

ROUTINE_FUNCTION word weave_frames(word slot, word limit) {
    struct language_work *work = language_work(slot);
    word list = WORK_REF(slot, user);
    if (!list_at(list)->count)
        return false;
    if (!work->facts.is_known || !work->facts.loop.parts[0].size) {
        stack_work(slot)->body[0] = work->file_address;
        publish(slot, NOTE_UNKNOWN_LANGUAGE, WORK_REF(slot, header), 1);
        return false;
    }
    work->is_in_prologue =
        *frame_at(list, 0) - work->facts.loop.bias - work->facts.loop.parts[0].start < MOST_PROLOGUE_BYTES;
    if (work->facts.language == LANGUAGE_PYTHON)
        start_python_walk(slot);
    else
        start_ruby_walk(slot);
    clear_list(WORK_REF(slot, scratch));
    work->limit = limit;
    work->calls = work->frames = 0;
    work->loss = 1 + loss_at_limit(limit, MOST_USER_FRAMES); /* unless the walk reaches its end */
    repeat(4 * MOST_USER_FRAMES, walk_step, slot);
    if (!work->frames && !work->loss)
        return false;

    word ending = *frame_at(list, list_at(list)->count - 1);
    merge_frames(slot, ending);
    if (work->is_deferred) {
        defer_frames(slot, ending);
        push_frame(list, ending);
    } else if (work->loss) {
        cut_list(list, work->loss - 1);
    } else if (ending == FRAME_CUT) { /* its loss was counted already */
        push_frame(list, FRAME_CUT);
    }
    return true;
}
