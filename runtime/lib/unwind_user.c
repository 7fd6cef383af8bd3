/* Unwinds the current task's user stack. BPF only.
 *
 * A file that no handler has seen before has no unwind table yet. The handler then sends a snapshot of the
 * remaining stack memory, which user space unwinds later. The list ends in a FRAME_DEFERRED, which represents
 * the frames found there. */
#include "runtime/lib/notes.h"
#include "runtime/lib/plain_steps.h"

enum {
    MOST_PENDING_RETURNS = 64, /* MAX_URETPROBE_DEPTH */
    FROM_RETURN_ADDRESS = 1,
    MOST_SNAPSHOT_PIECES = 32,
    MOST_DEFERRALS = 1024, /* snapshots for one file; each makes a stack that differs from all others */
};

/* Global only so that the verifier checks it once. */
word take_step(word slot, word packed_rule, word file_address);

/* A known step spares the look-up, so the mapping's note must have been sent. */
INLINE bool can_remember_step(const struct stack_work *work) {
    word announcement = announcement_of(work);
    return work->mappings_version && work->mapping.is_code && work->mapping.kind != MAPPING_OF_JIT &&
           (*memory_of(announcement) == announcement);
}

ROUTINE_FUNCTION word take_step(word slot, word packed_rule, word file_address) {
    struct stack_work *work = stack_work(slot);
    union unwind_rule rule = {packed_rule};
    union plain_step step = plain_step_of(rule, work->cursor.registers);
    if (step.packed && can_remember_step(work))
        remember_step(work, step, file_address);
    else if (rule.method == UNWIND_OUTERMOST && can_remember_step(work))
        remember_step(work, (union plain_step){LAST_STEP}, file_address);
    if (step.packed && !work->cursor.followed_frame_pointer && take_plain_step(slot, step.packed))
        return STEP_TAKEN;
    return step_to_caller(&work->cursor, rule, user_word, NULL);
}

ROUTINE_FUNCTION word displaced_return_address(word slot) {
    const struct kernel_offsets *offsets = OFFSETS;
    if (offsets->task_utask == ABSENT_OFFSET)
        return 0;
    word return_slot = stack_work(slot)->cursor.registers[UNWIND_SP] - CALL_PUSHED_BYTES;
    word pending =
        kernel_word(kernel_word(stack_work(slot)->task + offsets->task_utask) + offsets->utask_returns);
    for (int depth = 0; depth < MOST_PENDING_RETURNS && pending; depth++) {
        if (kernel_word(pending + offsets->return_stack) == return_slot)
            return kernel_word(pending + offsets->return_address);
        pending = kernel_word(pending + offsets->return_next);
    }
    return 0;
}

/* The tables of a file that was read never change, but those of generated code and of a missing file do. */
INLINE word rule_at(word slot, word file_address) {
    if (stack_work(slot)->mapping.kind == MAPPING_OF_JIT || !file_address)
        return find_row(slot, file_address, TABLE_UNWIND);
    word hash = hash_word(file_of(file_address)->key, file_address);
    struct remembered_rule *memory = HEAP_ALIGNED(
        struct remembered_rule, WORK_REF(slot, rules) + hash % REMEMBERED_RULES * sizeof *memory);
    if (memory->hash != hash) {
        word kept_hash = file_of(file_address)->is_missing ? 0 : hash;
        order_accesses();
        *memory = (struct remembered_rule){kept_hash, find_row(slot, file_address, TABLE_UNWIND)};
    }
    return memory->rule;
}

/* Adds frames to the list, and moves the cursor on. If a frame's file has no tables yet, it
 * stops and leaves the file address in `outcome`. */
static long unwind_step(word turn, const word *slot) {
    (void)turn;
    word known = take_known_steps(*slot);
    if (known != KNOWN_STEPS_MISSED)
        return stop_if(known == KNOWN_STEPS_ENDED);
    struct stack_work *work = stack_work(*slot);
    word list = WORK_REF(*slot, user), index = list_at(list)->count;
    if (index >= work->limit && work->ends_at_limit)
        return 1;
    word file_address = locate_quickly(*slot, cursor_address(&work->cursor));
    if (!file_address && !index)
        work->unmapped_stacks++;
    if (!file_address && index) {
        word displaced = displaced_return_address(*slot);
        if (displaced) {
            work->cursor.registers[UNWIND_IP] = displaced;
            file_address = locate(*slot, displaced - 1);
        }
    }
    if (index && !work->mapping.is_code) {
        cut_list(list, LOSS_BROKEN_STACK);
        return 1;
    }
    if (index >= work->limit) {
        cut_list(list, loss_at_limit(work->limit, MOST_USER_FRAMES));
        return 1;
    }
    word frame = work->blob.kind == BLOB_INTERPRETER ? interpreted_frame(*slot, file_address)
                                                     : work->cursor.registers[UNWIND_IP];
    push_user_frame(work, frame, work->mapping.kind == MAPPING_OF_JIT ? 0 : file_address);
    if (file_address && !file_is_ready(file_address)) {
        work->outcome = file_address;
        return 1;
    }
    word outcome = work->blob.kind ? take_hotspot_step(*slot, file_address)
                                   : take_step(*slot, rule_at(*slot, file_address), file_address);
    if (is_broken_step(outcome, work->mapping.kind == MAPPING_OF_JIT || file_of(file_address)->is_missing))
        cut_list(list, LOSS_BROKEN_STACK);
    return stop_if(outcome != STEP_TAKEN);
}

static long announce_code_step(word index, const word *slot) {
    (void)index;
    locate_next_code(*slot);
    return stop_if(!stack_work(*slot)->position);
}

/* Sends a note for every executable mapping, so that user space reads all of the process's files at once, and
 * not one for each hit. */
INLINE void announce_code(word slot) {
    stack_work(slot)->position = 0;
    repeat(MOST_AREAS, announce_code_step, slot);
}

static long send_piece_step(word index, const word *slot) {
    (void)index;
    struct stack_work *work = stack_work(*slot);
    word size = STACK_PIECE_BYTES - work->position % STACK_PIECE_BYTES;
    if (work->position > work->last_address ||
        bpf_probe_read_user(work->body, at_most(size, STACK_PIECE_BYTES), (const void *)work->position))
        return 1;
    work->position += size;
    return stop_if(!send_note(WORK_REF(*slot, header), NOTE_STACK_PIECE, work->number, size, false));
}

INLINE bool defer_stack(word slot) {
    struct stack_work *work = stack_work(slot);
    word list = WORK_REF(slot, user);
    if (__sync_fetch_and_add(&file_of(work->outcome)->deferrals, 1) >= MOST_DEFERRALS ||
        bpf_ringbuf_query(ring_map, BPF_RB_AVAIL_DATA) > CONTROL->ring_size / 2)
        return false;
    /* User space may have something better than the address to list for a frame of generated code. */
    bool lists_cursor = work->mapping.kind == MAPPING_OF_JIT && !work->cursor.was_interrupted;
    announce_code(slot);

    work->number = REST_ID(hash_word(0, __sync_fetch_and_add(&STACK_STATE->snapshots, 1) + 1));
    work->position = snapshot_start(&work->cursor);
    find_area(slot, work->cursor.registers[UNWIND_SP]); /* the copy stops where the stack's area does */
    repeat(MOST_SNAPSHOT_PIECES, send_piece_step, slot);
    struct snapshot_note *note = (struct snapshot_note *)work->body;
    note->address_space = work->address_space;
    note->frames_left = work->limit - list_at(list)->count + lists_cursor;
    note->lists_cursor = lists_cursor;
    note->has_met_interpreter = has_met_interpreter(work);
    note->limit = work->limit;
    note->ends_at_limit = work->ends_at_limit;
    bpf_probe_read_kernel(&note->cursor, sizeof note->cursor, &work->cursor);
    if (!send_note(WORK_REF(slot, header), NOTE_SNAPSHOT, work->number, sizeof *note, true))
        return false;
    list_at(list)->count -= lists_cursor;
    push_frame(list, FRAME(FRAME_DEFERRED, work->number));
    return true;
}

ROUTINE_FUNCTION word unwind_user(word slot, word limit, word ip, word sp, word fp) {
    struct stack_work *work = stack_work(slot);
    word *registers = work->cursor.registers;
    work->limit = limit % WITHOUT_SNAPSHOT;
    work->ends_at_limit = limit & ENDS_AT_LIMIT;
    work->is_user_list_early = false;
    work->tails[LIST_USER].frame = work->located_count = work->window.size = 0;
    clear_list(WORK_REF(slot, user));
    bpf_probe_read_kernel(registers, MAX_CONTEXT_WORDS * sizeof(word), (const void *)user_registers(slot));
    if (ip == FROM_RETURN_ADDRESS) {
        return_from_function(registers, user_word, NULL);
    } else if (ip) {
        registers[UNWIND_IP] = ip;
        registers[UNWIND_SP] = sp;
        registers[UNWIND_FP] = fp;
    }
    /* A kernel thread has no user registers, even while it borrows an address space. During execve, until the
     * new program is loaded, the registers are those of the old program, which is gone. */
    if (!work->mm || !registers[UNWIND_IP] || !load_kernel_word(work->mm + OFFSETS->mm_start_code))
        return 0;

    word list = WORK_REF(slot, user);
    work->user_stacks++;
    if (!can_unwind(registers)) {
        locate(slot, registers[UNWIND_IP]);
        push_frame(list, registers[UNWIND_IP]);
        cut_list(list, LOSS_32BIT_STACK);
        return 0;
    }
    work->outcome = 0;
    work->cursor.was_interrupted = true;
    work->cursor.followed_frame_pointer = false;
    repeat(MOST_USER_FRAMES + 1, unwind_step, slot);
    work->is_user_list_early = work->outcome;
    if (work->outcome && (limit & WITHOUT_SNAPSHOT || !defer_stack(slot)))
        cut_list(list, LOSS_EARLY_LOOKUP);
    return 0;
}

ROUTINE_FUNCTION word lacks_frame(word slot, word index) {
    if (!stack_work(slot)->is_user_list_early || index + 1 < list_at(WORK_REF(slot, user))->count)
        return false;
    announce_code(slot);
    count_loss(slot, LOSS_LATE_NAME);
    return true;
}
