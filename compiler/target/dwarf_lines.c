/* Reads a unit's line table, whose rows are sorted by address. */
#include "compiler/target/dwarf.h"

#include <string.h>

bool read_line_table(const struct code_place *place, struct line_table *table) {
    Dwarf_Die die = place->instance->die, unit;
    return dwarf_getsrclines(dwarf_diecu(&die, &unit, NULL, NULL), &table->rows, &table->count) == 0;
}

Dwarf_Addr row_address(const struct line_table *table, size_t row) {
    Dwarf_Addr address = 0;
    dwarf_lineaddr(dwarf_onesrcline(table->rows, row), &address);
    return address;
}

size_t first_row_from(const struct line_table *table, Dwarf_Addr address) {
    size_t low = 0, high = table->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (row_address(table, middle) < address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool ends_sequence(const struct line_table *table, size_t row) {
    bool is_end;
    return dwarf_lineendsequence(dwarf_onesrcline(table->rows, row), &is_end) != 0 || is_end;
}

struct view view_of_row(const struct line_table *table, size_t row) {
    struct view view = {.is_known = true};
    for (size_t i = row;
         i-- > 0 && row_address(table, i) == row_address(table, row) && !ends_sequence(table, i);)
        view.number++;
    return view;
}

int statement_line(const struct line_table *table, size_t row, const char *file) {
    Dwarf_Line *entry = dwarf_onesrcline(table->rows, row);
    int line;
    bool is_statement;
    const char *own_file = dwarf_linesrc(entry, NULL, NULL);
    return dwarf_lineno(entry, &line) == 0 && dwarf_linebeginstatement(entry, &is_statement) == 0 &&
                   is_statement && !ends_sequence(table, row) && own_file && strcmp(own_file, file) == 0
               ? line
               : 0;
}

/* An inlined statement that left no instructions has its row at the end of a range, or in an empty range.
 * The rows there belong to this copy until another copy of the function starts. */
static void add_rows(struct arena *arena, const struct line_table *table, const struct code_place *function,
                     Dwarf_Addr start, Dwarf_Addr end, row_list *rows) {
    for (size_t row = first_row_from(table, start); row < table->count; row++) {
        Dwarf_Addr address = row_address(table, row);
        if (address > end || (address == end && !function->is_inlined) ||
            (address == end && start < end && statement_line(table, row, function->file) == function->line))
            break;
        vector_push(arena, rows, row);
    }
}

row_list rows_of_function(struct arena *arena, const struct line_table *table,
                          const struct code_place *function) {
    row_list rows = {0};
    Dwarf_Die die = function->instance->die;
    Dwarf_Addr base, start, end;
    /* An inlined copy's entry may lie outside all of its ranges. */
    if (dwarf_haspc(&die, function->instance->entry) <= 0)
        add_rows(arena, table, function, function->instance->entry, function->instance->entry, &rows);
    for (ptrdiff_t at = 0; (at = dwarf_ranges(&die, at, &base, &start, &end)) > 0;)
        add_rows(arena, table, function, start, end, &rows);
    return rows;
}
