/* One step of unwinding in user space, for a snapshot or a visited thread. It does what unwind_step does in a
 * handler. */
#include "runtime/lib/hotspot.h"
#include "runtime/symbols/jit.h"

enum step_outcome leave_frame(struct symbols *symbols, struct unwind_cursor *cursor, word file_address,
                              stack_reader *read, const void *stack, struct located_frame *frame) {
    const struct known_file *file = symbols->files[FILE_NUMBER_OF(file_address)];
    struct jit_process *process = file ? file->jit : NULL;
    struct hotspot *hotspot = process ? process->hotspot : NULL;
    const struct hotspot_memory memory = {read, hotspot_word, stack, hotspot};
    struct hotspot_blob blob = {0};
    if (hotspot) {
        refresh_jit_process(symbols, process);
        blob = find_blob(&hotspot->layout, cursor_address(cursor), memory);
    }
    *frame = (struct located_frame){cursor->registers[UNWIND_IP],
                                    with_stamp(file_address, blob.stamp) + !cursor->was_interrupted};
    if (!hotspot || !blob.kind) {
        union unwind_rule rule = {row_at(symbols, file_address, TABLE_UNWIND).value};
        enum step_outcome outcome = hotspot ? STEP_FAILED : step_to_caller(cursor, rule, read, stack);
        return is_broken_step(outcome, process || (file && !file->is_available)) ? STEP_FAILED : outcome;
    }
    learn_hotspot_code(symbols, process, cursor_address(cursor), blob.stamp, false);
    word method = blob.kind == BLOB_INTERPRETER ? interpreted_method(cursor, memory) : 0;
    word address = method ? identify_method(&hotspot->layout, process->space, method, memory) : 0;
    if (address) {
        learn_java_method(symbols, process, method, address);
        *frame = (struct located_frame){address, file_address_of_method(address)};
    }
    return step_in_hotspot(cursor, &hotspot->layout, blob, memory);
}
