/* What a file's tables say of a place in it. */
#include "runtime/lib/stack_work.h"

#define TEXT_ROUTINE(name, table)                                           \
    ROUTINE_FUNCTION word name(word slot, word sink, word place) {          \
        return find_row(slot, place, table) ? put_row_text(slot, sink) : 0; \
    }

#define NUMBER_ROUTINE(name, table)                      \
    ROUTINE_FUNCTION word name(word slot, word place) {  \
        return ROW_NUMBER(find_row(slot, place, table)); \
    }

TEXT_ROUTINE(symbol_name_at, TABLE_SYMBOLS)
NUMBER_ROUTINE(symbol_size_at, TABLE_SYMBOLS)
TEXT_ROUTINE(module_path_at, TABLE_MODULE)
NUMBER_ROUTINE(module_size_at, TABLE_MODULE)
TEXT_ROUTINE(source_file_at, TABLE_LINES)
NUMBER_ROUTINE(source_line_at, TABLE_LINES)

ROUTINE_FUNCTION word symbol_offset_at(word slot, word place) {
    return find_row(slot, place, TABLE_SYMBOLS) ? PLACE_OFFSET(place) - stack_work(slot)->row.key : 0;
}
