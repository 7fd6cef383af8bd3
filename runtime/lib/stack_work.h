/* What the routines on stacks have in common (compiler/abi/stacks.h). */
#pragma once

#include "compiler/abi/stacks.h"
#include "runtime/lib/sink.h"

#define STACK_STATE HEAP_ALIGNED(struct stack_state, CONTROL->stack_state)
#define WORK_REF(slot, field) ((slot) + CONTROL->stack_work_offset + offsetof(struct stack_work, field))
#define STATE_REF(field) (CONTROL->stack_state + offsetof(struct stack_state, field))

/* Returns the file address of an address in the process that enter_process chose, or 0. Sets
 * stack_work.mapping, and sends a note of the mapping. Uses two call frames. */
word locate(word slot, word address);
/* Returns the value that a file's table has for a file address, or 0. Sets stack_work.row. Uses two call
 * frames. */
word find_row(word slot, word file_address, word table);
/* Appends the text of that row. */
word put_row_text(word slot, word sink);

#ifndef __bpf__
/* The number of frames that a rest represents, and one of those frames. Defined in
 * runtime/symbols/rests.c. */
word length_of_rest(word slot, word rest);
word frame_of_rest(word slot, word rest, word index);
#endif

INLINE struct stack_work *stack_work(word slot) {
    return HEAP_ALIGNED(struct stack_work, slot + CONTROL->stack_work_offset);
}

INLINE struct user_file *file_of(word file_address) {
    return HEAP_ALIGNED(struct user_file,
                        STATE_REF(files) + FILE_NUMBER_OF(file_address) * sizeof(struct user_file));
}

/* The barriers order the read of the flag after that of the file's key, since the number may have belonged to
 * another file, and before any read of the file's tables. */
INLINE bool file_is_ready(word file_address) {
    order_accesses();
    bool is_ready = file_of(file_address)->is_ready;
    order_accesses();
    return is_ready;
}

/* A hash of a file's size and time of modification, which changes with its contents. */
INLINE word edition_of_file(word size, word seconds, word nanoseconds) {
    return hash_word(hash_word(hash_word(0, size), seconds), nanoseconds);
}

/* Whether `locate` has seen the code of an interpreter in the current process. */
INLINE bool has_met_interpreter(const struct stack_work *work) {
    return work->language.space == work->address_space;
}

INLINE word list_ref(word slot, word choice) {
    return choice == LIST_KERNEL ? WORK_REF(slot, kernel)
           : choice == LIST_USER ? WORK_REF(slot, user)
                                 : WORK_REF(slot, scratch);
}

INLINE struct frame_list *list_at(word ref) {
    return HEAP_ALIGNED(struct frame_list, ref);
}

INLINE word *frame_at(word list, word index) {
    return HEAP_ALIGNED(word, list + sizeof(struct frame_list) + index * sizeof(word));
}

INLINE void clear_list(word list) {
    list_at(list)->count = list_at(list)->loss = 0;
}

INLINE void push_frame(word list, word frame) {
    *frame_at(list, list_at(list)->count++) = frame;
}

INLINE void cut_list(word list, enum loss why) {
    push_frame(list, FRAME_CUT);
    list_at(list)->loss = 1 + why;
}

/* A stack cut at a limit that the script cannot raise is counted as a different loss. */
INLINE enum loss loss_at_limit(word limit, word most) {
    return limit < most ? LOSS_CUT_STACK : LOSS_DEEP_STACK;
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

/* Returns the cache cell for a "fact": the hash of something already done or looked up, such as a note that
 * was sent. The fact is cached if the cell holds it. */
INLINE word *memory_of(word fact) {
    return HEAP_ALIGNED(word, STATE_REF(facts) + (fact >> 8) % REMEMBERED_FACTS * sizeof(word));
}

#ifdef __bpf__

#include "compiler/abi/kernel_offsets.h"
#include "runtime/lib/areas.h"

#define OFFSETS HEAP_ALIGNED(const struct kernel_offsets, CONTROL->kernel_offsets)

/* The fact that says that the note of stack_work.mapping was sent. */
INLINE word announcement_of(const struct stack_work *work) {
    word fact = hash_word(hash_word(work->address_space, work->mapping.start), work->mapping.file_address);
    return hash_word(fact, work->mapping.end);
}

/* As locate, without the call for an address in the same file as the last one. */
INLINE word locate_quickly(word slot, word address) {
    const struct user_mapping *mapping = &stack_work(slot)->mapping;
    if (address < mapping->start || address >= mapping->end || mapping->kind == MAPPING_OF_JIT ||
        !mapping->file_address)
        return locate(slot, address);
    return mapping->file_address + (address - mapping->start);
}

/* Returns the vm_area_struct that holds the address, or 0. Sets stack_work.last_address. Uses one call
 * frame. */
word find_area(word slot, word address);

/* Returns the file address of generated code with its stamp, and sets stack_work.blob. Uses one call frame,
 * as do the next two. */
word stamp_code(word slot, word address, word file_address);
/* Returns what to list for the cursor's frame, which is in HotSpot's interpreter. */
word interpreted_frame(word slot, word file_address);
/* Moves the cursor out of stack_work.blob, and returns an enum step_outcome. */
word take_hotspot_step(word slot, word file_address);

/* Returns NULL unless the file address is in generated code that can be named. */
INLINE const struct jit_facts *facts_of_window(word file_address) {
    uint32_t page = file_of(file_address)->jit_page;
    return page ? bpf_map_lookup_elem(pages_map, &page) : NULL;
}

INLINE word user_word(const void *unused, word address) {
    (void)unused;
    word value;
    bpf_probe_read_user(&value, sizeof value, (const void *)address);
    return value;
}

enum {
    AREA_IS_EXECUTABLE = 4,   /* VM_EXEC */
    AREA_IS_SHARED = 8,       /* VM_SHARED */
    MOST_WINDOWS_IN_AREA = 8, /* that a search of a process announces */
    MOST_AREAS = 1 << 13,     /* that one search of a process looks at, gaps included */
};

/* Moves stack_work.position past the area or gap that starts there, or to 0 after the last one. If the area
 * is executable, calls locate on it and returns its file address; otherwise returns 0. An area of generated
 * code is taken a window at a time. */
INLINE word locate_next_code(word slot) {
    struct stack_work *work = stack_work(slot);
    word address = work->position;
    word area = find_area(slot, address);
    work->position = work->last_address + 1;
    if (!area || !(kernel_word(area + OFFSETS->area_flags) & AREA_IS_EXECUTABLE))
        return 0;
    word file_address = locate(slot, address);
    if (work->mapping.kind == MAPPING_OF_JIT &&
        work->position - work->mapping.end < MOST_WINDOWS_IN_AREA * JIT_WINDOW_BYTES)
        work->position = work->mapping.end;
    return file_address;
}

#endif
