/* See plain_steps.h. */
#include "runtime/lib/plain_steps.h"

#include "runtime/lib/field.h"

enum {
    STEPS_PER_CALL = 6,
    SMALLEST_PAGE_BYTES = 4096,
};

/* Copies the stack from the registers that may be saved below a return address. The copy ends with the page,
 * since the next one may be absent. */
INLINE bool fill_window(struct stack_window *window, word place) {
    const word below = SAVED_REGISTER_WORDS * sizeof(word);
    word size = at_most(SMALLEST_PAGE_BYTES - place % SMALLEST_PAGE_BYTES, STACK_WINDOW_BYTES);
    window->start = place;
    window->size = size;
    if (!bpf_probe_read_user(window->words, below + size, (const void *)(place - below)))
        return true;
    window->size = 0;
    return false;
}

/* The step is read from the heap, which takes one load for each of its fields. */
INLINE bool move_by_step(struct stack_work *work) {
    const volatile union plain_step *step = &work->step;
    word *registers = work->cursor.registers;
    word place = registers[step->base] + step->offset * sizeof(word);
    if (place % sizeof(word) ||
        (place - work->window.start >= work->window.size && !fill_window(&work->window, place)))
        return false;
    FORGET_VALUES();
    /* The verifier lets an index only add to a pointer, and the XOR subtracts a depth from the last index. */
    const word *saved = work->window.words + (place - work->window.start) % STACK_WINDOW_BYTES / sizeof(word);
    word caller = without_signature(saved[SAVED_REGISTER_WORDS], CONTROL->user_address_mask);
    if (!caller)
        return false;
    word fp_depth = step->fp_depth, other_depth = step->other_depth;
    if (fp_depth)
        registers[UNWIND_FP] = saved[SAVED_REGISTER_WORDS ^ fp_depth];
    if (other_depth)
        registers[UNWIND_OTHER_BASE] = saved[SAVED_REGISTER_WORDS ^ other_depth];
    registers[UNWIND_IP] = caller;
    registers[UNWIND_SP] = place + step->rise * sizeof(word);
    work->cursor.was_interrupted = false;
    return true;
}

ROUTINE_FUNCTION word take_plain_step(word slot, word step) {
    struct stack_work *work = stack_work(slot);
    work->step.packed = step;
    return move_by_step(work);
}

ROUTINE_FUNCTION word take_known_steps(word slot) {
    struct stack_work *work = stack_work(slot);
    if (work->cursor.followed_frame_pointer)
        return KNOWN_STEPS_MISSED;
    word salt = salt_of_known_steps(work);
    KEEP_LOOP
    for (int taken = 0; taken < STEPS_PER_CALL; taken++) {
        word frame = work->cursor.registers[UNWIND_IP];
        word hash = hash_of_step(salt, cursor_address(&work->cursor));
        const volatile struct known_step *memory = memory_of_step(hash);
        word step = memory->step, file_address = memory->file_address;
        if ((memory->check ^ step ^ file_address) != hash ||
            ((struct frame_list *)work->user)->count >= work->limit)
            return KNOWN_STEPS_MISSED;
        work->step.packed = step;
        if (step != LAST_STEP && !move_by_step(work))
            return KNOWN_STEPS_MISSED;
        push_user_frame(work, frame, file_address);
        if (step == LAST_STEP)
            return KNOWN_STEPS_ENDED;
    }
    return KNOWN_STEPS_GO_ON;
}
