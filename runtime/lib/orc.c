/* Walks the kernel's stack by the kernel's own ORC tables, and remembers each rule that it has looked up.
 * That takes a third of the time of bpf_get_stack, which searches the tables for every frame. BPF only.
 *
 * Only ordinary frames of the kernel's own image are followed, and a walk counts only if it ends exactly at
 * the task's saved registers. In all other cases, such as a module or an interrupt, the handler calls
 * bpf_get_stack.
 *
 * A walk uses six call frames, so only the entry function of a program may start one. */
#include "runtime/lib/field.h"
#include "runtime/lib/stack_work.h"

/* The kernel's struct orc_entry. The meaning of the flags has changed several times, so they are only
 * compared with those of a known rule. */
struct orc_entry {
    int16_t sp_offset, fp_offset;
    uint16_t flags;
};

enum {
    SP_BASE_FLAGS = 0x0f,
    FP_BASE_FLAGS = 0xf0,
    FRAME_LINK_BYTES = 2 * sizeof(word),
    FRAMES_PER_STEP = 5,
    MOST_SEARCH_STEPS = 32,
    MOST_STACK_BYTES = 32 << 10,
    MOST_START_WORDS = 32,
    MOST_LEADING_FRAMES = 6,
    MOST_START_TRIES = 1024,
};

/* A rule as it is remembered. A `size` of 0 means that the frame is not an ordinary one. */
union rule {
    word packed;
    struct {
        uint16_t size;    /* from the stack pointer up to the caller's; or IS_ON_FRAME_POINTER */
        int16_t saved_fp; /* from the caller's stack pointer; 0 if the frame pointer is unchanged */
        uint32_t address;
    };
};

enum {
    IS_ON_FRAME_POINTER = 1
};

#define TABLES HEAP_ALIGNED(struct orc_tables, CONTROL->orc_tables)
#define WALK(slot) (&stack_work(slot)->orc)

/* Global only so that the verifier checks them once. */
word find_orc_entry(word slot, word address);
word read_orc_rule(word slot, word address);
word walk_by_orc(word slot);

/* Each address in the table is stored as its distance from its own place. */
static long search_orc_step(word index, const word *slot) {
    (void)index;
    struct orc_walk *walk = WALK(*slot);
    word middle = (walk->low + walk->high) / 2, place = TABLES->addresses + middle * sizeof(int32_t);
    if (place + (int32_t)kernel_word(place) <= walk->address)
        walk->low = middle;
    else
        walk->high = middle;
    return stop_if(walk->low + 1 >= walk->high);
}

/* Returns a word that starts with the struct orc_entry. */
ROUTINE_FUNCTION word find_orc_entry(word slot, word address) {
    struct orc_walk *walk = WALK(slot);
    /* The block's number in the index and the next one's bound the search. */
    word block = (address - TABLES->text_start) / ORC_BLOCK_BYTES;
    word bounds = kernel_word(TABLES->blocks + block * sizeof(uint32_t));
    walk->low = (uint32_t)bounds;
    walk->high = (bounds >> 32) + 1;
    walk->address = address;
    repeat(MOST_SEARCH_STEPS, search_orc_step, slot);
    return kernel_word(TABLES->rules + walk->low * sizeof(struct orc_entry));
}

INLINE struct orc_entry entry_at(word slot, word address) {
    word entry = find_orc_entry(slot, address);
    return (struct orc_entry){(int16_t)entry, (int16_t)(entry >> 16), (uint16_t)(entry >> 32)};
}

ROUTINE_FUNCTION word read_orc_rule(word slot, word address) {
    struct orc_tables *tables = TABLES;
    union rule rule = {.address = (uint32_t)address};
    if (address + 1 == tables->trampolines[0] || address + 1 == tables->trampolines[1])
        return rule.packed;
    if (!tables->plain_flags)
        tables->plain_flags = entry_at(slot, tables->any_function).flags;
    struct orc_entry entry = entry_at(slot, address);
    word difference = (entry.flags ^ tables->plain_flags) & ~(word)FP_BASE_FLAGS;
    if (entry.flags & FP_BASE_FLAGS)
        rule.saved_fp = entry.fp_offset;
    if (!difference && entry.sp_offset > 0 && entry.sp_offset % sizeof(word) == 0)
        rule.size = entry.sp_offset;
    else if (difference <= SP_BASE_FLAGS && entry.sp_offset == FRAME_LINK_BYTES &&
             rule.saved_fp == -FRAME_LINK_BYTES)
        rule.size = IS_ON_FRAME_POINTER;
    return rule.packed;
}

/* Lists the current frame and moves to its caller. Returns false if the walk is over. */
INLINE bool take_orc_step(word slot, struct orc_walk *walk, const struct orc_tables *tables) {
    word address = walk->ip - walk->lowering, place = walk->next;
    if (address - tables->text_start >= tables->text_size || place >= walk->frames_end)
        return false;
    *HEAP_ALIGNED(word, place) = walk->ip;
    walk->next = place + sizeof(word);
    if (walk->sp == walk->end) {
        walk->count = place == walk->frames ? 0 : (walk->next - walk->frames) / sizeof(word);
        return false;
    }
    word *memory = HEAP_ALIGNED(word, tables->remembered +
                                          (address ^ address >> 13) % REMEMBERED_ORC_RULES * sizeof(word));
    union rule rule = {*(volatile word *)memory};
    if (rule.address != (uint32_t)address)
        *memory = rule.packed = read_orc_rule(slot, address);
    word sp = walk->sp + rule.size;
    if (rule.size == IS_ON_FRAME_POINTER)
        sp = (walk->fp_address ? load_kernel_word(walk->fp_address) : walk->fp) + FRAME_LINK_BYTES;
    if (sp <= walk->sp || sp > walk->end)
        return false;
    if (rule.saved_fp)
        walk->fp_address = sp + rule.saved_fp;
    walk->sp = sp;
    walk->lowering = 1;
    walk->ip = load_kernel_word(sp - sizeof(word));
    return true;
}

/* A step of bpf_loop costs half as much as a frame does. */
static long walk_orc_step(word index, const word *slot) {
    (void)index;
    struct orc_walk *walk = WALK(*slot);
    const struct orc_tables *tables = TABLES;
    KEEP_LOOP
    for (int frame = 0; frame < FRAMES_PER_STEP; frame++)
        if (!take_orc_step(*slot, walk, tables))
            return 1;
    return 0;
}

/* Returns the number of frames, or 0. */
ROUTINE_FUNCTION word walk_by_orc(word slot) {
    struct orc_walk *walk = WALK(slot);
    walk->end = bpf_task_pt_regs(bpf_get_current_task_btf());
    walk->count = walk->fp_address = 0;
    walk->next = walk->frames;
    /* A full list would look as if the kernel had cut it. */
    word most = excess_of(at_most(walk->room, MOST_KERNEL_FRAMES - CONTROL->frames_withheld), 1);
    walk->frames_end = walk->frames + most * sizeof(word);
    FORGET_VALUES();
    if (walk->end - walk->sp < MOST_STACK_BYTES)
        repeat(MOST_KERNEL_FRAMES, walk_orc_step, slot);
    return walk->count;
}

INLINE word walk_into(word slot, word buffer) {
    struct orc_walk *walk = WALK(slot);
    walk->frames = SINK_REF(buffer);
    walk->room = SINK_CAPACITY(buffer);
    word count = walk_by_orc(slot);
    return count ? count * sizeof(word) : ~(word)SINK_REF(buffer);
}

ROUTINE_FUNCTION word walk_from_registers(word slot, word buffer, word ip, word sp, word fp) {
    struct orc_walk *walk = WALK(slot);
    walk->ip = ip;
    walk->sp = sp;
    walk->fp = fp;
    walk->lowering = 0;
    return walk_into(slot, buffer);
}

INLINE void start_at_return_address(struct orc_walk *walk, word place) {
    walk->ip = load_kernel_word(place);
    walk->sp = place + sizeof(word);
    walk->fp = 0;
    walk->lowering = 1;
}

ROUTINE_FUNCTION word walk_from_context(word slot, word buffer, word context, word start) {
    struct orc_walk *walk = WALK(slot);
    word distance = HEAP_ALIGNED(struct orc_start, start)->distance;
    walk->context = context;
    walk->start = start;
    walk->captured = SINK_REF(buffer);
    if (!distance)
        return ~(word)SINK_REF(buffer);
    start_at_return_address(walk, context - distance);
    return walk_into(slot, buffer);
}

/* Stops at a word below the context that is one of the first captured frames, and leaves that frame's number
 * in `count`. */
static long seek_start_step(word index, const word *slot) {
    struct orc_walk *walk = WALK(*slot);
    const word *captured = HEAP_ALIGNED(word, walk->captured);
    start_at_return_address(walk, walk->context - index * sizeof(word));
    for (word frame = 1; frame < MOST_LEADING_FRAMES; frame++)
        if (walk->ip && captured[frame] == walk->ip) {
            walk->count = frame;
            return 1;
        }
    return 0;
}

/* A tracepoint's context is an array in the frame of the function that runs the program, so the return
 * address into that function is always the same distance away. A walk must start there, as that function has
 * saved the frame pointer that its callers may need. The distance is right if a walk from there finds what
 * the kernel has just captured. */
ROUTINE_FUNCTION word learn_walk_start(word slot, word bytes) {
    struct orc_walk *walk = WALK(slot);
    struct orc_start *start = HEAP_ALIGNED(struct orc_start, walk->start);
    if (start->distance || (int64_t)bytes <= 0 || start->tries >= MOST_START_TRIES)
        return bytes;
    start->tries++;
    walk->count = 0;
    repeat(MOST_START_WORDS, seek_start_step, slot);
    word leading = walk->count, distance = walk->context - (walk->sp - sizeof(word));
    if (leading &&
        walk_into(slot, SINK(WORK_REF(slot, body), MOST_KERNEL_FRAMES)) + leading * sizeof(word) == bytes)
        start->distance = distance;
    return bytes;
}
