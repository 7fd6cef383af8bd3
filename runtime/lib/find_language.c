/* Finds the interpreter of the current process, and loads the facts about it. BPF only. */
#include "runtime/arch/threads.h"
#include "runtime/lib/language_walk.h"

enum {
    SMALLEST_PAGE_SHIFT = 12
};

/* Looks at the next area, and sets `outcome` if its file's tables are not ready. */
static long seek_interpreter_step(word index, const word *slot) {
    (void)index;
    word file_address = locate_next_code(*slot);
    struct stack_work *work = stack_work(*slot);
    if (file_address && !file_is_ready(file_address))
        work->outcome = true;
    return stop_if(has_met_interpreter(work) || !work->position);
}

/* Searches all of the process's code. Returns false if the answer is unknown, as some files are not read yet.
 *
 * The answer is cached until the process maps more code. Its cache word also holds part of the key's hash, to
 * detect collisions. */
INLINE bool search_process(word slot) {
    enum {
        CHECK_SHIFT = 56 - SMALLEST_PAGE_SHIFT
    };
    struct stack_work *work = stack_work(slot);
    word question = hash_word(work->address_space, kernel_word(work->mm + OFFSETS->mm_code_pages));
    word check = (question >> CHECK_SHIFT | 1) << CHECK_SHIFT;
    word *memory =
        HEAP_ALIGNED(word, STATE_REF(interpreters) + question % REMEMBERED_INTERPRETERS * sizeof(word));
    word remembered = *memory ^ check;
    if (!(remembered >> CHECK_SHIFT)) {
        locate(slot, remembered << SMALLEST_PAGE_SHIFT);
        return true;
    }
    work->position = work->outcome = 0;
    repeat(MOST_AREAS, seek_interpreter_step, slot);
    if (!has_met_interpreter(work) && work->outcome)
        return false;
    *memory = check | (has_met_interpreter(work) ? work->language.address >> SMALLEST_PAGE_SHIFT : 0);
    return true;
}

static long seek_thread_pointer_step(word index, const word *slot) {
    struct stack_work *work = stack_work(*slot);
    word address = work->position + index * THREAD_POINTER_ALIGNMENT;
    if (!is_thread_pointer(address, read_process_word))
        return 0;
    work->language.thread_pointer = address;
    return 1;
}

/* glibc tells the kernel where in its record of a thread it keeps the id. If the saved thread pointer is not
 * just above that address, it is stale, and the true one is searched for there. */
INLINE void find_thread_pointer(word slot) {
    struct stack_work *work = stack_work(slot);
    work->language.thread_pointer = kernel_word(work->task + OFFSETS->task_thread_pointer);
    if (!THREAD_POINTER_MAY_BE_STALE)
        return;
    word id_address = kernel_word(work->task + OFFSETS->task_id_address);
    work->position = id_address & -THREAD_POINTER_ALIGNMENT;
    if (id_address && work->language.thread_pointer - id_address >= THREAD_RECORD_BYTES)
        repeat(THREAD_RECORD_BYTES / THREAD_POINTER_ALIGNMENT, seek_thread_pointer_step, slot);
}

ROUTINE_FUNCTION word find_language(word slot, word must_know) {
    struct stack_work *work = stack_work(slot);
    struct language_work *found = &work->language;
    if (!work->mm)
        return LANGUAGE_NONE;
    /* Unwinding has met the interpreter if there is one, unless it failed on the way. */
    word loss = list_at(WORK_REF(slot, user))->loss;
    bool must_search = must_know || loss == 1 + LOSS_BROKEN_STACK || loss == 1 + LOSS_EARLY_LOOKUP;
    if (!has_met_interpreter(work) && must_search && !search_process(slot) && must_know) {
        count_loss(slot, LOSS_LATE_NAME);
        return -1;
    }
    if (!has_met_interpreter(work))
        return LANGUAGE_NONE;

    found->file_address = locate(slot, found->address);
    word row = find_row(slot, found->file_address, TABLE_LANGUAGE);
    uint32_t page_number = work->row.texts;
    const struct page *page = bpf_map_lookup_elem(pages_map, &page_number);
    if (!row || !page) { /* the library was unloaded */
        found->space = 0;
        return LANGUAGE_NONE;
    }
    bpf_probe_read_kernel(&found->facts, sizeof found->facts, page->text);
    found->facts.loop.bias = found->address - linked_address(found->file_address, work->row.key, row);
    find_thread_pointer(slot);
    if (must_know && found->facts.language == LANGUAGE_RUBY && !STACK_STATE->has_met_ruby)
        STACK_STATE->has_met_ruby = true;
    return found->facts.language;
}

ROUTINE_FUNCTION word language_problem(word slot, word sink) {
    const struct language_work *work = language_work(slot);
    return !work->facts.is_known && find_row(slot, work->file_address, TABLE_LANGUAGE)
               ? put_row_text(slot, sink)
               : 0;
}
