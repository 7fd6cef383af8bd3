/* Walks the stack of a CPython thread, whether or not it holds the GIL. */
#include "runtime/arch/threads.h"
#include "runtime/lib/language_walk.h"

enum {
    MOST_THREADS = 1 << 14,
    REFERENCE_TAG_MASK = 3, /* from 3.14 on, a frame's pointer to its code is tagged */
    INSTRUCTION_BYTES = 2,
    STRING_KIND_MASK = 7,
};

/* Global only so that the verifier checks them once. */
word enter_python_thread(word slot, word thread);
word find_python_text(word slot, word string, word text);

INLINE word address_of(const struct language_work *work, const struct exported_variable *variable) {
    word address = work->facts.loop.bias + variable->address;
    return variable->is_indirect ? process_word(address) : address;
}

/* Returns whether the PyThreadState is the current thread's, and if so, starts the walk at its frame. */
ROUTINE_FUNCTION word enter_python_thread(word slot, word thread) {
    struct language_work *work = language_work(slot);
    const struct python_layout *layout = &work->facts.python.layout;
    if (work->thread_pointer - process_word(thread + layout->thread_id) >= THREAD_RECORD_BYTES)
        return false;
    word frame = process_word(thread + layout->thread_frame);
    work->cframe = layout->cframe_previous ? frame : 0;
    work->frame = work->cframe ? process_word(frame + layout->cframe_frame) : frame;
    work->end_frame = layout->thread_base_frame ? process_word(thread + layout->thread_base_frame) : 0;
    return true;
}

INLINE word *remembered_thread(word slot) {
    word hash = hash_word(stack_work(slot)->address_space, language_work(slot)->thread_pointer);
    return HEAP_ALIGNED(word, STATE_REF(thread_states) + hash % REMEMBERED_THREADS * sizeof(word));
}

/* A thread has a state in each subinterpreter that it has entered, and older versions give the state of a new
 * thread the id of its creator. So the search goes on until it finds a state with frames. */
static long seek_thread_step(word index, const word *slot) {
    (void)index;
    struct language_work *work = language_work(*slot);
    const struct python_layout *layout = &work->facts.python.layout;
    if (!work->thread) {
        work->interpreter = process_word(work->interpreter + layout->next_interpreter);
        work->thread = process_word(work->interpreter + layout->first_thread);
        return stop_if(!work->interpreter);
    }
    if (enter_python_thread(*slot, work->thread) && work->frame != work->end_frame) {
        *remembered_thread(*slot) = work->thread;
        return 1;
    }
    work->thread = process_word(work->thread + layout->next_thread);
    return 0;
}

INLINE bool ends_call(const struct python_layout *layout, word frame, uint8_t owner) {
    return layout->entry_owner      ? owner == layout->entry_owner
           : layout->frame_is_entry ? (uint8_t)process_int(frame + layout->frame_is_entry)
                                    : true;
}

/* Moves `thread` along the frames of the innermost call, and then to their caller. */
static long pass_call_step(word index, const word *slot) {
    (void)index;
    struct language_work *work = language_work(*slot);
    const struct python_layout *layout = &work->facts.python.layout;
    word frame = work->thread;
    work->thread = frame ? process_word(frame + layout->frame_previous) : UINT64_MAX;
    return stop_if(!frame || ends_call(layout, frame, process_int(frame + layout->frame_owner)));
}

/* The loop of 3.11 and 3.12 publishes its _PyCFrame before it has stored a frame in it. Until then it holds
 * whatever was on the stack, which does not lead to the frame of the _PyCFrame before. */
INLINE void skip_unset_cframe(word slot) {
    struct language_work *work = language_work(slot);
    const struct python_layout *layout = &work->facts.python.layout;
    word previous = process_word(work->cframe + layout->cframe_previous);
    word caller = process_word(previous + layout->cframe_frame);
    work->thread = work->frame;
    if (previous && repeat(MOST_USER_FRAMES, pass_call_step, slot) < MOST_USER_FRAMES &&
        work->thread != caller)
        work->frame = caller;
}

ROUTINE_FUNCTION word start_python_walk(word slot) {
    struct language_work *work = language_work(slot);
    const struct python_layout *layout = &work->facts.python.layout;
    work->frame = work->end_frame = work->cframe = 0;
    work->interpreter =
        process_word(address_of(work, &work->facts.python.runtime) + layout->first_interpreter);
    work->thread = process_word(work->interpreter + layout->first_thread);

    /* The state found last time may have been freed since, but then its list no longer leads to it. */
    word known = *remembered_thread(slot);
    word previous = process_word(known + layout->previous_thread);
    bool is_listed = (previous ? process_word(previous + layout->next_thread) : work->thread) == known;
    if (!is_listed || process_word(work->interpreter + layout->next_interpreter) ||
        !enter_python_thread(slot, known))
        repeat(MOST_THREADS, seek_thread_step, slot);
    if (work->is_in_prologue && work->cframe)
        skip_unset_cframe(slot);
    return 0;
}

/* Fills in the struct code_text at the ref `text`, and returns the address of the string's characters. */
ROUTINE_FUNCTION word find_python_text(word slot, word string, word text) {
    const struct python_layout *layout = &language_work(slot)->facts.python.layout;
    uint32_t state = process_int(string + layout->string_state);
    uint32_t width = state >> layout->kind_bit & STRING_KIND_MASK;
    *HEAP(struct code_text, text) =
        (struct code_text){(uint32_t)process_word(string + layout->string_length) * width, width};
    if (!(state >> layout->compact_bit & 1))
        return process_word(string + layout->compact_data);
    return string + (state >> layout->ascii_bit & 1 ? layout->ascii_data : layout->compact_data);
}

/* The index of the instruction that the frame is running, which is -1 before the first. */
INLINE int64_t instruction_of(const struct python_layout *layout, word frame, word code) {
    if (!layout->code_instructions)
        return process_int(frame + layout->frame_instruction);
    word start = code + layout->code_instructions;
    if (layout->code_copies) {
        word copies = process_word(code + layout->code_copies); /* a count, and then the pointers */
        start =
            process_word(copies + (1 + (word)process_int(frame + layout->frame_copy_index)) * sizeof(word));
    }
    return (int64_t)(process_word(frame + layout->frame_instruction) - start) >> (INSTRUCTION_BYTES - 1);
}

ROUTINE_FUNCTION word next_python_frame(word slot) {
    struct language_work *work = language_work(slot);
    const struct python_layout *layout = &work->facts.python.layout;
    word frame = work->frame;
    if (frame == work->end_frame)
        return WALK_ENDED;
    work->frame = process_word(frame + layout->frame_previous);
    uint8_t owner = process_int(frame + layout->frame_owner);
    work->ends_call = ends_call(layout, frame, owner);
    if (layout->entry_owner && owner >= layout->entry_owner)
        return WALK_HIDDEN;
    word code = process_word(frame + layout->frame_code) & ~(word)REFERENCE_TAG_MASK;
    if ((!work->frame && !work->ends_call) ||
        process_word(code + layout->object_type) != address_of(work, &work->facts.python.code_type))
        return WALK_TORN;

    /* Python itself hides a frame that it is still setting up, and marks its own trampolines that way. */
    int64_t instruction = instruction_of(layout, frame, code);
    if (layout->code_first_traceable && owner != layout->generator_owner &&
        instruction < process_int(code + layout->code_first_traceable))
        return WALK_HIDDEN;
    work->position = instruction + 1;

    word lines = process_word(code + layout->code_lines);
    work->lines = lines + layout->bytes_data;
    work->code.line_bytes = process_word(lines + layout->bytes_size);
    work->code.line_format = layout->line_format;
    work->code.first_line = process_int(code + layout->code_first_line);
    work->name =
        find_python_text(slot, process_word(code + layout->code_name), WORK_REF(slot, language.code.name));
    work->file =
        find_python_text(slot, process_word(code + layout->code_file), WORK_REF(slot, language.code.file));
    return WALK_FRAME;
}

ROUTINE_FUNCTION word python_frame(word slot) {
    struct language_work *work = language_work(slot);
    work->is_in_prologue = false;
    start_python_walk(slot);
    return work->frame == work->end_frame ? 0 : work->frame;
}

ROUTINE_FUNCTION word walk_python_string(word slot, word string) {
    language_work(slot)->name = find_python_text(slot, string, WORK_REF(slot, language.code.name));
    return 0;
}
