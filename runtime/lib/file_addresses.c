/* Routines that look up a file address in its file's tables: the symbol, the module and the source line. */
#include "runtime/lib/stack_work.h"

#define TEXT_ROUTINE(name, table)                                                  \
    ROUTINE_FUNCTION word name(word slot, word sink, word file_address) {          \
        return find_row(slot, file_address, table) ? put_row_text(slot, sink) : 0; \
    }

#define NUMBER_ROUTINE(name, table)                             \
    ROUTINE_FUNCTION word name(word slot, word file_address) {  \
        return ROW_NUMBER(find_row(slot, file_address, table)); \
    }

TEXT_ROUTINE(symbol_name_at, TABLE_SYMBOLS)
NUMBER_ROUTINE(symbol_size_at, TABLE_SYMBOLS)
TEXT_ROUTINE(module_path_at, TABLE_MODULE)
NUMBER_ROUTINE(module_size_at, TABLE_MODULE)
TEXT_ROUTINE(source_file_at, TABLE_LINES)
NUMBER_ROUTINE(source_line_at, TABLE_LINES)

ROUTINE_FUNCTION word symbol_offset_at(word slot, word file_address) {
    return find_row(slot, file_address, TABLE_SYMBOLS)
               ? FILE_OFFSET_OF(file_address) - stack_work(slot)->row.key
               : 0;
}
