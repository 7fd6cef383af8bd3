/* Searches the tables that user space has put in MAP_PAGES. BPF only: runtime/symbols has its own copies. */
#include "runtime/lib/stack_work.h"

/* Global only so that the verifier checks it once. Sets the key and the value of stack_work.row. */
word search_pages(word slot, word root, word key);

/* One step of a binary search. It has no branch, so that the verifier follows one path and not 256. */
INLINE word advance(const struct page *page, word index, word step, word key) {
    word is_reached = (page->keys[index + step] - key - 1) >> 63;
    __asm__("" : "+r"(is_reached));
    return index + step * is_reached;
}

ROUTINE_FUNCTION word search_pages(word slot, word root, word key) {
    struct stack_work *work = stack_work(slot);
    uint32_t number = root;
    for (int level = 0; level < MOST_PAGE_LEVELS; level++) {
        const struct page *page = bpf_map_lookup_elem(pages_map, &number);
        if (!page)
            break;
        word index = advance(page, 0, PAGE_ROWS - 128, key);
#pragma GCC unroll 7
        for (word step = 64; step; step /= 2)
            index = advance(page, index, step, key);
        number = page->values[index];
        if (page->is_leaf) {
            work->row.key = page->keys[index];
            return work->row.value = page->values[index];
        }
    }
    return work->row.value = 0;
}

ROUTINE_FUNCTION word find_row(word slot, word file_address, word table) {
    struct paged_table paged = file_of(file_address)->tables[at_most(table, FILE_TABLE_COUNT - 1)];
    stack_work(slot)->row.texts = paged.first_text_page;
    return search_pages(slot, paged.root, FILE_OFFSET_OF(file_address));
}

ROUTINE_FUNCTION word put_row_text(word slot, word sink) {
    volatile struct stack_work *work = stack_work(slot);
    word position = ROW_TEXT(work->row.value);
    uint32_t number = work->row.texts + position / PAGE_TEXT_BYTES;
    /* A global function takes only scalars, which is what a pointer becomes in the heap. */
    work->row.texts = (word)bpf_map_lookup_elem(pages_map, &number);
    return read_kernel_string(slot, sink, work->row.texts + position % PAGE_TEXT_BYTES, MOST_NAME_BYTES);
}

ROUTINE_FUNCTION word file_address_of(word slot, word address) {
    struct stack_work *work = stack_work(slot);
    if (FRAME_KIND(address) != FRAME_USER_ADDRESS)
        return 0;
    if (work->mm || is_method_address(address))
        return locate(slot, address);
    word start = search_pages(slot, STACK_STATE->known_mappings.root, address);
    if (start == AMBIGUOUS_FILE_ADDRESS)
        count_loss(slot, LOSS_AMBIGUOUS_ADDRESS);
    return start > AMBIGUOUS_FILE_ADDRESS ? start + (address - work->row.key) : 0;
}

ROUTINE_FUNCTION word is_pending(word slot, word address, word file_address) {
    if (is_rest(address) || is_method_address(address) || FRAME_KIND(address) == FRAME_INTERPRETED ||
        (file_address && !file_is_ready(file_address)))
        return true;
    /* The tables of generated code, if there are any, lag behind it. Their keys include the stamps. */
    const struct jit_facts *facts = facts_of_window(file_address);
    if (facts && facts->hotspot.interpreter_start)
        return !find_row(slot, file_address, TABLE_SYMBOLS);
    return facts && (!facts->tabled_stamp || stamp_of(file_address) != facts->tabled_stamp);
}

/* Does nothing in BPF, as only user space can expand rests (runtime/symbols/routines.c). */
ROUTINE_FUNCTION word list_settle(word slot) {
    (void)slot;
    return 0;
}
