/* The interpreter's form of the routines that BPF answers from the current task and from MAP_PAGES. */
#include "runtime/lib/language_walk.h"
#include "runtime/lib/notes.h"
#include "runtime/symbols/inside.h"
#include "runtime/symbols/symbols.h"
#include "runtime/symbols/visited.h"

#include <stdlib.h>
#include <string.h>

void take_native_note(const struct item_header *note) {
    symbols_take_note(open_symbols, note);
}

word enter_process(word slot, word pid, word is_traced) {
    (void)slot, (void)pid, (void)is_traced;
    open_symbols->chosen_space = NULL;
    return 0;
}

/* Only in a visit is there a current process. */
word locate(word slot, word address) {
    (void)slot;
    return open_symbols->visited ? symbols_locate_in_visited(open_symbols, address) : 0;
}

bool read_visited_memory(void *to, word address, word size) {
    const struct visited_task *visited = open_symbols->visited;
    if (visited && visited->read(visited->thread, to, address, size))
        return true;
    memset(to, 0, size);
    return false;
}

word file_address_of(word slot, word address) {
    return open_symbols->visited ? locate(slot, address)
                                 : resolve_address(open_symbols, open_symbols->chosen_space, address);
}

word is_pending(word slot, word address, word file_address) {
    (void)slot, (void)file_address;
    return is_rest(address) || FRAME_KIND(address) == FRAME_INTERPRETED;
}

word late_name(word slot, word sink, word address, word file_address, word style) {
    char *text = late_text(open_symbols, &(struct late_name){address, file_address, style});
    put_native_text(slot, sink, text);
    free(text);
    return 0;
}

word find_row(word slot, word file_address, word table) {
    struct row row = row_at(open_symbols, file_address, table);
    struct stack_work *work = stack_work(slot);
    work->row.key = row.key;
    work->row.texts = (word)text_at(open_symbols, file_address, table);
    return row.value;
}

word put_row_text(word slot, word sink) {
    return put_native_text(slot, sink,
                           (const char *)stack_work(slot)->row.texts); // NOLINT(performance-no-int-to-ptr)
}

word list_settle(word slot) {
    const struct frame_list *list = list_at(WORK_REF(slot, scratch));
    list_whole(open_symbols, slot, list->frames, list_length(slot, LIST_SCRATCH));
    open_symbols->chosen_space = guess_space(open_symbols, list->frames, list->count);
    return 0;
}
