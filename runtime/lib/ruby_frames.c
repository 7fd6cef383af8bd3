/* Walks the stack of the current Ruby thread or fiber. */
#include "runtime/arch/threads.h"
#include "runtime/lib/language_walk.h"

/* These are the same in all versions of runtime/symbols/ruby_versions.def. */
enum {
    /* The flags of an object. */
    TYPE_MASK = 0x1f,
    TYPE_STRING = 5,
    TYPE_ARRAY = 7,
    ARRAY_IS_EMBEDDED = 0x2000,
    STRING_IS_NOT_EMBEDDED = 0x2000,
    EMBEDDED_LENGTH_MASK = 31,

    /* The flags of a frame, which are the first word of its environment. */
    FRAME_MAGIC_MASK = 0x7fff0001,
    FRAME_MAGIC_C_FUNCTION = 0x55550001,
    FRAME_MAGIC_DUMMY = 0x79990001,
    FRAME_IS_LAST_OF_CALL = 0x20,
    METHOD_ENTRY_INDEX = -2,

    /* The table of symbols is an array of arrays, which have a name and a symbol for each id. */
    SYMBOL_ARRAYS_OFFSET = 16,
    IDS_PER_ARRAY = 512,
    ID_SCOPE_SHIFT = 4,

    /* The index of the line entries. */
    DIRECT_POSITIONS = 54,
    DIRECT_BYTES = 48,
    BLOCK_BYTES = 80,
};

/* Global only so that the verifier checks them once. */
word find_ruby_text(word slot, word string, word text);
word ruby_array_item(word slot, word array, word index);
word ruby_line(word slot, word body, word pc);

/* ruby_current_ec is the variable that points to a context whose thread points back to it. Another points to
 * the thread, which passes that test too but has no stack. */
static long seek_context_step(word index, const word *slot) {
    struct language_work *work = language_work(*slot);
    const struct ruby_layout *layout = &work->facts.ruby.layout;
    word context = process_word(work->thread + index * sizeof(word));
    if (!context ||
        process_word(process_word(context + layout->context_thread) + layout->thread_context) != context)
        return 0;
    /* Frames grow down from the end of the stack, and the first is a dummy. */
    word dummy = process_word(context + layout->context_stack) +
                 process_word(context + layout->context_stack_size) * sizeof(word) - layout->frame_size;
    word flags = process_word(process_word(dummy + layout->frame_environment));
    if ((flags & FRAME_MAGIC_MASK) != FRAME_MAGIC_DUMMY)
        return 0;
    work->frame = process_word(context + layout->context_frame);
    work->end_frame = work->frame ? dummy : 0;
    return 1;
}

ROUTINE_FUNCTION word start_ruby_walk(word slot) {
    struct language_work *work = language_work(slot);
    word relocation = work->facts.ruby.relocation;
    work->frame = work->end_frame = 0;
    work->code = (struct code_note){0};
    work->thread = thread_variables(work->thread_pointer, relocation ? work->facts.loop.bias + relocation : 0,
                                    work->facts.ruby.relocated_offset, read_process_word) +
                   work->facts.ruby.first_variable;
    repeat(at_most(work->facts.ruby.variable_count, MOST_REPEATS), seek_context_step, slot);
    return 0;
}

/* Returns 0 if the object is no array. */
ROUTINE_FUNCTION word ruby_array_item(word slot, word array, word index) {
    const struct ruby_layout *layout = &language_work(slot)->facts.ruby.layout;
    word flags = process_word(array);
    if ((flags & TYPE_MASK) != TYPE_ARRAY)
        return 0;
    word items = flags & ARRAY_IS_EMBEDDED ? array + layout->array_embedded
                                           : process_word(array + layout->array_items);
    return process_word(items + index * sizeof(word));
}

/* Fills in the struct code_text at the ref `text`, and returns the address of the string's bytes. Returns 0
 * if the object is no string. */
ROUTINE_FUNCTION word find_ruby_text(word slot, word string, word text) {
    const struct ruby_layout *layout = &language_work(slot)->facts.ruby.layout;
    struct code_text *found = HEAP(struct code_text, text);
    word flags = process_word(string);
    found->size = 0;
    if ((flags & TYPE_MASK) != TYPE_STRING)
        return 0;
    found->size = process_word(string + layout->string_length);
    if (flags & STRING_IS_NOT_EMBEDDED)
        return process_word(string + layout->string_bytes);
    if (layout->embedded_length_bit)
        found->size = flags >> layout->embedded_length_bit & EMBEDDED_LENGTH_MASK;
    return string + layout->string_embedded;
}

/* How many line entries start at or before a position in the bytecode. For the first positions, the index
 * holds the counts themselves, nine to a word. After them come bitmaps of 512 positions, each with the count
 * before the bitmap and the count before each of its words. */
INLINE word entries_up_to(word index, word position) {
    if (position < DIRECT_POSITIONS)
        return process_word(index + position / 9 * sizeof(word)) >> position % 9 * 7 & 0x7f;
    position -= DIRECT_POSITIONS;
    word block = index + DIRECT_BYTES + position / 512 * BLOCK_BYTES;
    word part = position / 64 % 8;
    word before =
        process_int(block) + (part ? process_word(block + sizeof(word)) >> (part - 1) * 9 & 0x1ff : 0);
    return before +
           __builtin_popcountll(process_word(block + (2 + part) * sizeof(word)) << (63 - position % 64));
}

/* The program counter points past the instruction that is running. Code from the JIT compiler may not have
 * set it yet. */
ROUTINE_FUNCTION word ruby_line(word slot, word body, word pc) {
    const struct ruby_layout *layout = &language_work(slot)->facts.ruby.layout;
    word position = (pc - process_word(body + layout->body_code)) / sizeof(word);
    word count = (uint32_t)process_int(body + layout->body_line_count);
    if (position > (uint32_t)process_int(body + layout->body_code_size))
        return 0;
    word entry =
        count <= 1 ? count
                   : entries_up_to(process_word(body + layout->body_line_index), position ? position - 1 : 0);
    return entry - 1 < count
               ? process_int(process_word(body + layout->body_lines) + layout->line_size * (entry - 1))
               : 0;
}

/* A function written in C has no name of its own, but its method has an id in the table of symbols. */
INLINE word name_of_method(word slot, word environment) {
    const struct language_work *work = language_work(slot);
    const struct ruby_layout *layout = &work->facts.ruby.layout;
    if (!work->facts.ruby.symbols)
        return 0;
    word method = process_word(environment + METHOD_ENTRY_INDEX * sizeof(word));
    word id = process_word(process_word(method + layout->method_definition) + layout->definition_id);
    word serial = id > layout->last_operator_id ? id >> ID_SCOPE_SHIFT : id;
    word arrays = process_word(work->facts.loop.bias + work->facts.ruby.symbols + SYMBOL_ARRAYS_OFFSET);
    return ruby_array_item(slot, ruby_array_item(slot, arrays, serial / IDS_PER_ARRAY),
                           serial % IDS_PER_ARRAY * 2);
}

/* Finds the file and the line of a frame that runs Ruby code, and returns the body of that code. Returns 0
 * for any other frame. */
INLINE word find_place(word slot, word frame) {
    struct language_work *work = language_work(slot);
    const struct ruby_layout *layout = &work->facts.ruby.layout;
    word iseq = process_word(frame + layout->frame_iseq), pc = process_word(frame + layout->frame_pc);
    work->file = work->code.file.size = work->position = 0;
    if (!iseq || !pc)
        return 0;
    word body = process_word(iseq + layout->iseq_body);
    /* If a file's path differs from its real path, Ruby stores an array of the two. */
    word path = process_word(body + layout->body_path), first = ruby_array_item(slot, path, 0);
    work->file = find_ruby_text(slot, first ? first : path, WORK_REF(slot, language.code.file));
    work->position = ruby_line(slot, body, pc);
    return body;
}

ROUTINE_FUNCTION word next_ruby_frame(word slot) {
    struct language_work *work = language_work(slot);
    const struct ruby_layout *layout = &work->facts.ruby.layout;
    word frame = work->frame;
    if (frame >= work->end_frame)
        return frame == work->end_frame ? WALK_ENDED : WALK_TORN;
    work->frame += layout->frame_size;
    word environment = process_word(frame + layout->frame_environment), flags = process_word(environment);
    word body = find_place(slot, frame);
    work->ends_call = body && flags & FRAME_IS_LAST_OF_CALL;
    if (!(flags & 1)) /* they are stored as a Fixnum */
        return WALK_TORN;
    if (!body && (flags & FRAME_MAGIC_MASK) != FRAME_MAGIC_C_FUNCTION)
        return WALK_HIDDEN;
    work->name = find_ruby_text(
        slot, body ? process_word(body + layout->body_label) : name_of_method(slot, environment),
        WORK_REF(slot, language.code.name));
    return body && !(work->name && work->file) ? WALK_TORN : WALK_FRAME;
}

static long seek_place_step(word index, const word *slot) {
    const struct language_work *work = language_work(*slot);
    word frame = work->frame + index * work->facts.ruby.layout.frame_size;
    return stop_if(frame > work->end_frame || find_place(*slot, frame));
}

ROUTINE_FUNCTION word borrow_ruby_place(word slot) {
    repeat(MOST_USER_FRAMES, seek_place_step, slot);
    return 0;
}
