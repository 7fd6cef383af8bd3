/* Takes the common kind of step up a user stack quickly: from a copy of the stack's memory, and without
 * looking up the mapping or the rule of an address that a handler has met before. BPF only. */
#pragma once

#include "runtime/lib/stack_work.h"
#include "runtime/lib/unwind_rule.h"

enum known_steps_outcome {
    KNOWN_STEPS_GO_ON,
    KNOWN_STEPS_ENDED,  /* at the outermost frame */
    KNOWN_STEPS_MISSED, /* the cursor's frame needs a look-up */
};

/* Adds the next few frames to LIST_USER, and returns an enum known_steps_outcome. */
word take_known_steps(word slot);
/* Moves the cursor by a union plain_step, and returns whether it could. */
word take_plain_step(word slot, word step);

/* `file_address` is 0 if the frame has to be looked up again when it is needed. */
INLINE void push_user_frame(struct stack_work *work, word frame, word file_address) {
    struct frame_list *list = (struct frame_list *)work->user;
    word index = at_most(list->count, MOST_USER_FRAMES);
    list->frames[index] = frame;
    work->located[index] = file_address;
    work->located_count = list->count = index + 1;
}

/* Steps are known for one layout of a process's memory, and until the next collection, after which its
 * mappings must be announced again. Only a look-up notices an interpreter, so the steps in one are known only
 * once it has been met. */
INLINE word salt_of_known_steps(const struct stack_work *work) {
    return work->steps_salt + has_met_interpreter(work) * ((word)1 << 63);
}

INLINE word hash_of_step(word salt, word address) {
    return (salt + address) * 0x9e3779b97f4a7c15;
}

INLINE volatile struct known_step *memory_of_step(word hash) {
    return HEAP_ALIGNED(struct known_step,
                        STATE_REF(steps) + (hash >> (64 - KNOWN_STEP_BITS)) * sizeof(struct known_step));
}

INLINE void remember_step(const struct stack_work *work, union plain_step step, word file_address) {
    word hash = hash_of_step(salt_of_known_steps(work), cursor_address(&work->cursor));
    volatile struct known_step *memory = memory_of_step(hash);
    memory->step = step.packed;
    memory->file_address = file_address;
    memory->check = hash ^ step.packed ^ file_address;
}
