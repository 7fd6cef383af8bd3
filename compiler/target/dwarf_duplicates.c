/* Finds the duplicates that GCC makes of a statement, or of the start of an inlined call.
 *
 * To save a jump or to unroll a loop, GCC copies code. DWARF still gives one entry address for the inlined
 * call, but the line table has a "marker" for each duplicate: a row that starts a statement, with the same
 * line and column as the original.
 *
 * All statements of a macro have the same line and column too. They are told from duplicates by following
 * the machine code: a macro's markers run one after another, with no other statement between them. */
#include "compiler/target/dwarf.h"
#include "compiler/target/instructions.h"

#include <stdlib.h>
#include <string.h>

struct marker {
    Dwarf_Addr address;
    size_t row;
    bool is_candidate; /* it has the wanted line and column */
    bool is_reached;
};

struct code_range {
    struct cursor cursor;
    bool *is_visited; /* for each byte */
};

struct search {
    const struct code_place *place;
    struct arena arena;
    struct line_table table;
    VECTOR(struct marker) markers; /* of the function's own statements, in the table's order */
    VECTOR(struct code_range) code;
};

/* A range without instructions still holds the markers at its address. */
static bool holds_marker_at(Dwarf_Die *scope, Dwarf_Addr address) {
    Dwarf_Addr base, start, end;
    for (ptrdiff_t at = 0; (at = dwarf_ranges(scope, at, &base, &start, &end)) > 0;)
        if (address == start || (start < address && address < end))
            return true;
    return dwarf_entrypc(scope, &start) == 0 && start == address;
}

/* Whether the marker belongs to a call of the function that is inlined into the function itself. */
static bool is_in_nested_copy(Dwarf_Die *scope, const char *name, Dwarf_Addr address, unsigned depth) {
    each_child (child, scope) {
        int tag = dwarf_tag(child);
        if (tag == DW_TAG_inlined_subroutine && die_is_named(child, name) && holds_marker_at(child, address))
            return true;
        if ((tag == DW_TAG_inlined_subroutine || tag == DW_TAG_lexical_block) && depth < DEEPEST_DIE &&
            is_in_nested_copy(child, name, address, depth + 1))
            return true;
    }
    return false;
}

static int row_column(const struct line_table *table, size_t row) {
    int column = 0;
    dwarf_linecol(dwarf_onesrcline(table->rows, row), &column);
    return column;
}

/* Only optimized code from GCC has markers. Each is followed by the row of the next instruction. */
static bool find_marker_row(const struct search *search, size_t *row) {
    const struct code_place *place = search->place;
    const struct line_table *table = &search->table;
    Dwarf_Die die = place->instance->die, unit;
    Dwarf_Attribute attribute;
    const char *producer = dwarf_formstring(
        dwarf_attr_integrate(dwarf_diecu(&die, &unit, NULL, NULL), DW_AT_producer, &attribute));
    if (!producer || strncmp(producer, "GNU ", 4) != 0)
        return false;
    Dwarf_Addr address = place->address - place->image->debug_info->shift;
    for (*row = first_row_from(table, address);
         *row + 1 < table->count && row_address(table, *row + 1) == address; ++*row)
        if (statement_line(table, *row, place->file) == place->line)
            return true;
    return false;
}

static int compare_rows(const void *left, const void *right) {
    size_t first = *(const size_t *)left, second = *(const size_t *)right;
    return (first > second) - (first < second);
}

/* Returns the number of candidates. */
static size_t list_markers(struct search *search, size_t original) {
    const struct code_place *place = search->place;
    const struct line_table *table = &search->table;
    struct code_place function = place_of_instance(place->image, place->instance);
    Dwarf_Die die = place->instance->die;
    int last_line = last_line_of(&function), column = row_column(table, original);
    row_list rows = rows_of_function(&search->arena, table, &function);
    vector_push(&search->arena, &rows, original);
    qsort(rows.items, rows.count, sizeof *rows.items, compare_rows);

    size_t candidates = 0;
    vector_each (row, &rows) {
        int line = statement_line(table, *row, place->file);
        if (line < function.line || line > last_line || (row > rows.items && row[-1] == *row))
            continue;
        struct marker marker = {.address = row_address(table, *row), .row = *row};
        marker.is_candidate =
            *row == original || (line == place->line && row_column(table, *row) == column &&
                                 !is_in_nested_copy(&die, dwarf_diename(&die), marker.address, 0));
        vector_push(&search->arena, &search->markers, marker);
        candidates += marker.is_candidate;
    }
    return candidates;
}

static bool read_frame_code(struct search *search) {
    struct image *image = search->place->image;
    Dwarf_Die frame = search->place->instance->frame;
    Dwarf_Addr base, start, end;
    for (ptrdiff_t at = 0; (at = dwarf_ranges(&frame, at, &base, &start, &end)) > 0;) {
        if (start >= end || !is_live_code(image, start))
            continue;
        struct function_code code = {symbol_starting_at(image, start), start + image->debug_info->shift,
                                     end - start, 0, NULL};
        if (read_function_code(image, &code) || code.size < end - start)
            return false;
        struct code_range range = {{.bytes = code.bytes, .start = start, .end = end},
                                   arena_alloc(&search->arena, end - start)};
        vector_push(&search->arena, &search->code, range);
    }
    return true;
}

static size_t first_marker_from(const struct search *search, Dwarf_Addr address) {
    size_t low = 0, high = search->markers.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (search->markers.items[middle].address < address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Passes the markers at an address from `index` on, and returns whether the path ends at one of them. */
static bool meets_marker(struct search *search, size_t index, Dwarf_Addr address, bool ends_at_any) {
    for (; index < search->markers.count && search->markers.items[index].address == address; index++) {
        struct marker *marker = &search->markers.items[index];
        marker->is_reached |= marker->is_candidate;
        if (marker->is_candidate || ends_at_any)
            return true;
    }
    return false;
}

/* Adds the addresses that may run after the instruction, unless it was visited before. */
static void add_successors(struct search *search, Dwarf_Addr address, code_address_list *pending) {
    vector_each (range, &search->code) {
        struct cursor cursor = range->cursor;
        cursor.next = address;
        if (address < cursor.start || address >= cursor.end || range->is_visited[address - cursor.start] ||
            !advance(&cursor))
            continue;
        range->is_visited[address - cursor.start] = true;
        if (is_jump(&cursor) && cursor.target)
            vector_push(&search->arena, pending, cursor.target);
        if (cursor.flow == FLOW_ONWARD || cursor.flow == FLOW_CALL || cursor.flow == FLOW_CONDITIONAL_JUMP)
            vector_push(&search->arena, pending, cursor.next);
    }
}

/* Follows each path to its first candidate, which it marks as reached. With `ends_at_any`, another marker
 * ends the path too. */
static void follow_paths(struct search *search, code_address_list *pending, bool ends_at_any) {
    while (pending->count) {
        Dwarf_Addr address = pending->items[--pending->count];
        if (!meets_marker(search, first_marker_from(search, address), address, ends_at_any))
            add_successors(search, address, pending);
    }
}

/* Marks the candidates that run right after another, and returns whether there are any. */
static bool reach_continuations(struct search *search) {
    code_address_list pending = {0};
    for (size_t i = 0; i < search->markers.count; i++) {
        const struct marker *marker = &search->markers.items[i];
        if (marker->is_candidate && !meets_marker(search, i + 1, marker->address, true))
            add_successors(search, marker->address, &pending);
    }
    follow_paths(search, &pending, true);
    bool has_any = false;
    vector_each (marker, &search->markers)
        has_any |= marker->is_reached;
    return has_any;
}

/* Of a macro's markers, only those that a path from the function's start meets first are sure to be its
 * start. Leaves those as candidates, if the original is among them, and otherwise none. */
static void keep_macro_starts(struct search *search, size_t original) {
    bool *continues = arena_alloc(&search->arena, search->markers.count);
    for (size_t i = 0; i < search->markers.count; i++) {
        continues[i] = search->markers.items[i].is_reached;
        search->markers.items[i].is_reached = false;
    }
    vector_each (range, &search->code)
        memset(range->is_visited, 0, range->cursor.end - range->cursor.start);
    Dwarf_Die frame = search->place->instance->frame;
    Dwarf_Addr entry;
    code_address_list pending = {0};
    if (function_entry(&frame, &entry))
        vector_push(&search->arena, &pending, entry);
    follow_paths(search, &pending, false);

    bool keeps_original = false;
    vector_each (marker, &search->markers) {
        marker->is_candidate = marker->is_reached && !continues[marker - search->markers.items];
        keeps_original |= marker->is_candidate && marker->row == original;
    }
    vector_each (marker, &search->markers)
        marker->is_candidate &= keeps_original;
}

static struct code_place duplicate_at(const struct search *search, const struct marker *marker) {
    struct code_place place = *search->place;
    struct image *image = place.image;
    if (place.address == place.instance->entry + image->debug_info->shift) {
        struct function_instance instance = *place.instance;
        instance.entry = marker->address;
        place.instance = arena_copy(image->target->arena, &instance, sizeof instance);
    }
    place.address = marker->address + image->debug_info->shift;
    place.view = view_of_row(&search->table, marker->row);
    return place;
}

code_place_list find_duplicates(const struct code_place *place) {
    struct search search = {.place = place};
    code_place_list duplicates = {0};
    size_t original;
    if (!place->is_entry && read_line_table(place, &search.table) && find_marker_row(&search, &original) &&
        list_markers(&search, original) > 1 && read_frame_code(&search)) {
        if (reach_continuations(&search))
            keep_macro_starts(&search, original);
        vector_each (marker, &search.markers)
            if (marker->is_candidate && marker->row != original)
                vector_push(place->image->target->arena, &duplicates, duplicate_at(&search, marker));
    }
    arena_free(&search.arena);
    return duplicates;
}
