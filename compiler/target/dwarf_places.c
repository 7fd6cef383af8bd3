/* Finds the copies of functions, and the lines and labels within each. */
#include "compiler/arch/machine.h"
#include "compiler/target/dwarf.h"
#include "compiler/target/executable.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

struct search {
    struct image *image;
    const struct source_pattern *pattern;
    unsigned kinds;
    bool takes_parts; /* include split-off parts, which have lines although no call starts there */
    bool has_seen_function;
    code_place_list found;
    struct dictionary units_read;
};

bool function_entry(Dwarf_Die *function, Dwarf_Addr *entry) {
    Dwarf_Addr base, end;
    /* If the function has several ranges, the first is its hot code. */
    return dwarf_entrypc(function, entry) == 0 || dwarf_ranges(function, 0, &base, entry, &end) > 0;
}

struct first_line {
    const char *file;
    int line;
};

/* Go does not record where a function is declared, so the line of its first instruction is used. */
static struct first_line first_line_of(Dwarf_Die *die) {
    struct first_line first = {die_file(die), 0};
    Dwarf_Die unit;
    Dwarf_Addr entry;
    if (dwarf_decl_line(die, &first.line) != 0 && function_entry(die, &entry) &&
        dwarf_srclang(dwarf_diecu(die, &unit, NULL, NULL)) == DW_LANG_Go) {
        Dwarf_Line *row = dwarf_getsrc_die(&unit, entry);
        first.file = dwarf_linesrc(row, NULL, NULL);
        dwarf_lineno(row, &first.line);
    }
    first.file = first.file ? first.file : "";
    return first;
}

/* The function's name with its namespaces and classes, if the language has them. */
static const char *full_name_of(struct image *image, Dwarf_Die *function) {
    Dwarf_Attribute attribute;
    const char *linked = dwarf_formstring(dwarf_attr_integrate(function, DW_AT_linkage_name, &attribute));
    const char *plain = linked && image->executable ? plain_function_name(image, linked) : linked;
    return plain != linked ? plain : dwarf_diename(function);
}

static bool is_wanted_name(const struct search *search, Dwarf_Die *function) {
    const char *pattern = search->pattern->function, *name = dwarf_diename(function);
    return name && function_name_matches(
                       pattern, strstr(pattern, "::") ? full_name_of(search->image, function) : name);
}

struct code_place place_of_instance(struct image *image, const struct function_instance *instance) {
    Dwarf_Die die = instance->die;
    struct first_line first = first_line_of(&die);
    bool is_inlined = dwarf_tag(&die) == DW_TAG_inlined_subroutine;
    Dwarf_Word view = 0;
    bool has_view = !is_inlined || die_number(&die, DW_AT_GNU_entry_view, &view);
    Dwarf_Addr start = is_inlined ? instance->entry : called_address(image, instance->entry);
    return (struct code_place){.image = image,
                               .view = {has_view, view},
                               .address = start + image->debug_info->shift,
                               .function = full_name_of(image, &die),
                               .file = first.file,
                               .line = first.line,
                               .is_entry = !is_inlined,
                               .is_inlined = is_inlined,
                               .is_external = die_flag(&die, DW_AT_external),
                               .instance = arena_copy(image->target->arena, instance, sizeof *instance)};
}

bool is_second_part(struct image *image, const struct code_place *place) {
    Dwarf_Die die = place->instance->die;
    Dwarf_Word call_line;
    if (!place->is_inlined)
        return strstr(symbol_starting_at(image, place->instance->entry), ".part.");
    Dwarf_Word call_file, own_file;
    return !die_number(&die, DW_AT_call_line, &call_line) ||
           (call_line == (Dwarf_Word)place->line && die_number(&die, DW_AT_call_file, &call_file) &&
            die_number(&die, DW_AT_decl_file, &own_file) && call_file == own_file);
}

static void consider(struct search *search, Dwarf_Die *die, Dwarf_Die *frame) {
    const struct source_pattern *pattern = search->pattern;
    struct function_instance instance = {.die = *die, .frame = *frame};
    /* Go gives the adapters between its calling conventions the name of the function that they call. */
    if (!is_wanted_name(search, die) || !function_entry(die, &instance.entry) ||
        dwarf_hasattr(die, DW_AT_trampoline))
        return;
    struct code_place place = place_of_instance(search->image, &instance);
    if (pattern->file && !file_matches(pattern->file, place.file))
        return;
    /* A function from a header may have copies in any unit. */
    search->has_seen_function |= !file_matches("*.h*", place.file);
    if ((search->kinds & (place.is_inlined ? INSTANCES_INLINED : INSTANCES_CALLED)) &&
        is_live_code(search->image, instance.entry) &&
        (search->takes_parts || !is_second_part(search->image, &place)))
        vector_push(search->image->target->arena, &search->found, place);
}

static void search_inlined(struct search *search, Dwarf_Die *scope, Dwarf_Die *frame, unsigned depth) {
    each_child (child, scope) {
        int tag = dwarf_tag(child);
        if (tag == DW_TAG_inlined_subroutine)
            consider(search, child, frame);
        if ((tag == DW_TAG_inlined_subroutine || tag == DW_TAG_lexical_block) && depth < DEEPEST_DIE)
            search_inlined(search, child, frame, depth + 1);
    }
}

static bool has_code(Dwarf_Die *die) {
    return dwarf_tag(die) == DW_TAG_subprogram &&
           (dwarf_hasattr(die, DW_AT_low_pc) || dwarf_hasattr(die, DW_AT_ranges));
}

static bool search_function(Dwarf_Die *die, void *data) {
    struct search *search = data;
    if (has_code(die)) {
        consider(search, die, die);
        if (search->kinds & INSTANCES_INLINED)
            search_inlined(search, die, die, 0);
    }
    return false;
}

static bool search_unit(Dwarf_Die *unit, void *data) {
    struct search *search = data;
    struct arena *arena = search->image->target->arena;
    const char *key = arena_printf(arena, "%p", unit->addr);
    if (!dictionary_get(&search->units_read, key)) {
        dictionary_put(arena, &search->units_read, key, search);
        visit_declarations(unit, search_function, search);
    }
    return false;
}

static bool search_if_named(Dwarf_Die *unit, void *data) {
    struct search *search = data;
    return file_matches(search->pattern->file, dwarf_diename(unit)) && search_unit(unit, search);
}

/* Searches first the units that a symbol or the file's name points to, and only then all units that could
 * hold the function. */
static code_place_list find_instances(struct search *search) {
    struct image *image = search->image;
    const struct source_pattern *pattern = search->pattern;
    if (!image_has_dwarf(image))
        return search->found;

    bool is_plain_name = !strpbrk(pattern->function, "*?[");
    address_list symbols =
        is_plain_name ? find_symbol_addresses(image, pattern->function, false) : (address_list){0};
    Dwarf_Die unit;
    vector_each (address, &symbols)
        if (find_unit_at(image, *address, &unit))
            search_unit(&unit, search);
    if (pattern->file && strcmp(pattern->file, "*") != 0 && !search->has_seen_function)
        visit_units(image, search_if_named, search);

    /* In a program, link-time optimization may have inlined the function into any unit. */
    if (search->has_seen_function && !image->is_user_space)
        return search->found;
    if (is_plain_name && (!image->is_user_space || !has_references_between_units(image)))
        visit_units_mentioning(image, pattern->function, search_unit, search);
    else if (pattern->file && !image->is_user_space)
        visit_units_including(image, pattern->file, search_unit, search);
    else
        visit_units(image, search_unit, search);
    return search->found;
}

struct first_lines {
    struct arena *arena;
    VECTOR(struct first_line) list;
};

static bool note_first_line(Dwarf_Die *die, void *data) {
    struct first_lines *lines = data;
    if (dwarf_tag(die) == DW_TAG_subprogram && !dwarf_hasattr(die, DW_AT_declaration))
        vector_push(lines->arena, &lines->list, first_line_of(die));
    return false;
}

int last_line_of(const struct code_place *function) {
    struct arena *arena = function->image->target->arena;
    struct dictionary *by_unit = &function->image->debug_info->first_lines;
    Dwarf_Die die = function->instance->die, unit;
    const char *key = arena_printf(arena, "%p", dwarf_diecu(&die, &unit, NULL, NULL)->addr);
    struct first_lines *lines = dictionary_get(by_unit, key);
    if (!lines) {
        lines = arena_new(arena, struct first_lines);
        lines->arena = arena;
        visit_declarations(&unit, note_first_line, lines);
        dictionary_put(arena, by_unit, key, lines);
    }
    int last = INT_MAX;
    vector_each (other, &lines->list)
        if (other->line > function->line && other->line <= last && strcmp(other->file, function->file) == 0)
            last = other->line - 1;
    return last;
}

/* The part of a wanted range that lies in the function; it is empty if `first` is past `last`. */
static struct line_range lines_within(const struct source_pattern *pattern, struct line_range range,
                                      const struct code_place *function) {
    int base = pattern->lines_are_relative ? function->line : 0;
    range = (struct line_range){MAX(range.first + base, function->line), range.last + base};
    if (range.first <= range.last)
        range.last = MIN(range.last, last_line_of(function));
    return range;
}

static bool holds_wanted_line(const struct source_pattern *pattern, const struct code_place *function) {
    vector_each (wanted, &pattern->lines) {
        struct line_range range = lines_within(pattern, *wanted, function);
        if (range.first <= range.last)
            return true;
    }
    return !pattern->lines.count;
}

/* One hit must run a handler once, however many lines or copies start at an instruction. */
static void add_once(code_place_list *places, struct dictionary *seen, struct code_place place) {
    struct arena *arena = place.image->target->arena;
    const char *key = arena_printf(arena, "%" PRIx64 " %s", place.address, place.function);
    if (!dictionary_get(seen, key)) {
        dictionary_put(arena, seen, key, seen);
        vector_push(arena, places, place);
    }
}

/* Duplicates come last, so that where one starts at the same address as another copy, that copy is kept. */
static code_place_list with_duplicates(const code_place_list *originals) {
    code_place_list places = {0};
    struct dictionary seen = {0};
    vector_each (original, originals)
        add_once(&places, &seen, *original);
    vector_each (original, originals) {
        code_place_list duplicates = find_duplicates(original);
        vector_each (duplicate, &duplicates)
            add_once(&places, &seen, *duplicate);
    }
    return places;
}

code_place_list find_function_places(struct image *image, const struct source_pattern *pattern,
                                     unsigned kinds) {
    code_place_list all =
        find_instances(&(struct search){.image = image, .pattern = pattern, .kinds = kinds});
    code_place_list wanted = {0};
    vector_each (function, &all)
        if (holds_wanted_line(pattern, function))
            vector_push(image->target->arena, &wanted, *function);
    return with_duplicates(&wanted);
}

static struct code_place place_within(const struct code_place *function, Dwarf_Addr address, int line) {
    struct code_place place = *function;
    place.address = address + function->image->debug_info->shift;
    place.view.is_known = false;
    place.line = line;
    place.is_entry &= place.address == function->address;
    return place;
}

/* The first instruction of each line that has code in this copy. */
static code_place_list list_statements(const struct code_place *function) {
    struct arena *arena = function->image->target->arena;
    code_place_list statements = {0};
    struct line_table table;
    if (!read_line_table(function, &table))
        return statements;

    int last_line = last_line_of(function);
    row_list rows = rows_of_function(arena, &table, function);
    vector_each (row, &rows) {
        int line = statement_line(&table, *row, function->file);
        bool is_new = line >= function->line && line <= last_line;
        vector_each (known, &statements)
            is_new &= known->line != line;
        if (!is_new)
            continue;
        struct code_place place = place_within(function, row_address(&table, *row), line);
        place.view = view_of_row(&table, *row);
        vector_push(arena, &statements, place);
    }
    return statements;
}

static bool has_parameters_in_frame(Dwarf_Die *function) {
    size_t found = 0;
    each_child (child, function) {
        Dwarf_Attribute attribute;
        Dwarf_Op *operations;
        size_t count;
        if (dwarf_tag(child) != DW_TAG_formal_parameter)
            continue;
        if (dwarf_getlocation(dwarf_attr(child, DW_AT_location, &attribute), &operations, &count) != 0 ||
            !count || operations[0].atom != DW_OP_fbreg)
            return false;
        found++;
    }
    return found;
}

/* The prologue is the function's first row in the line table, so the body starts at the second row. */
bool find_place_after_prologue(const struct code_place *function, struct code_place *place) {
    Dwarf_Die die = function->instance->die;
    struct line_table table;
    if (!function->is_entry || !has_parameters_in_frame(&die) || !read_line_table(function, &table))
        return false;
    size_t second = first_row_from(&table, function->instance->entry + 1);
    if (second == table.count || dwarf_haspc(&die, row_address(&table, second)) <= 0)
        return false;
    *place = place_within(function, row_address(&table, second), function->line);
    return true;
}

static int distance_to(struct line_range range, int line) {
    return line < range.first ? range.first - line : line > range.last ? line - range.last : 0;
}

code_place_list find_function_bodies(struct image *image, const struct source_pattern *pattern) {
    struct search search = {.image = image,
                            .pattern = pattern,
                            .kinds = INSTANCES_CALLED | INSTANCES_INLINED,
                            .takes_parts = true};
    code_place_list all = find_instances(&search), wanted = {0};
    vector_each (function, &all)
        if (holds_wanted_line(pattern, function))
            vector_push(image->target->arena, &wanted, *function);
    return wanted;
}

code_place_list find_statement_places(struct image *image, const struct source_pattern *pattern,
                                      bool nearest) {
    if (!pattern->lines.count)
        return find_function_places(image, pattern, INSTANCES_CALLED | INSTANCES_INLINED);

    code_place_list functions = find_function_bodies(image, pattern), places = {0};
    vector_each (function, &functions) {
        code_place_list statements = list_statements(function);
        vector_each (wanted, &pattern->lines) {
            struct line_range range = lines_within(pattern, *wanted, function);
            const struct code_place *closest = NULL;
            vector_each (statement, &statements) {
                if (distance_to(range, statement->line) == 0)
                    vector_push(image->target->arena, &places, *statement);
                if (!closest || distance_to(range, statement->line) < distance_to(range, closest->line))
                    closest = statement;
            }
            if (nearest && closest && range.first <= range.last)
                vector_push(image->target->arena, &places, *closest);
        }
    }
    return with_duplicates(&places);
}

static void add_labels(const struct code_place *function, Dwarf_Die *scope, const char *pattern,
                       code_place_list *places, unsigned depth) {
    each_child (child, scope) {
        Dwarf_Addr address;
        if (dwarf_tag(child) == DW_TAG_lexical_block && depth < DEEPEST_DIE)
            add_labels(function, child, pattern, places, depth + 1);
        const char *name = dwarf_tag(child) == DW_TAG_label ? dwarf_diename(child) : NULL;
        if (!name || fnmatch(pattern, name, 0) != 0 || dwarf_lowpc(child, &address) != 0 ||
            !is_live_code(function->image, address))
            continue;
        vector_push(function->image->target->arena, places,
                    place_within(function, address, first_line_of(child).line));
        vector_last(places).label = name;
    }
}

code_place_list find_label_places(struct image *image, const struct source_pattern *pattern,
                                  const char *label) {
    code_place_list functions = find_function_bodies(image, pattern), places = {0};
    vector_each (function, &functions) {
        Dwarf_Die die = function->instance->die;
        add_labels(function, &die, label, &places, 0);
    }
    return places;
}

static bool take_if_starting(Dwarf_Die *die, void *data) {
    struct function_instance *instance = data;
    Dwarf_Addr entry;
    instance->die = instance->frame = *die;
    return has_code(die) && function_entry(die, &entry) && entry == instance->entry && dwarf_diename(die);
}

bool find_place_at(struct image *image, uint64_t address, struct code_place *place) {
    if (!image_has_dwarf(image))
        return false;
    Dwarf_Addr start = called_address(image, address - image->debug_info->shift);
    Dwarf_Die unit;
    for (Dwarf_Addr entry = start; entry <= start + MOST_BYTES_BEFORE_DWARF_ENTRY;
         entry += INSTRUCTION_ALIGNMENT) {
        struct function_instance instance = {.entry = entry};
        if (called_address(image, entry) != start)
            break;
        if (find_unit_at(image, entry, &unit) && visit_declarations(&unit, take_if_starting, &instance)) {
            *place = place_of_instance(image, &instance);
            return true;
        }
    }
    return false;
}

static void enter_inlined(struct function_instance *instance, Dwarf_Die *scope, Dwarf_Addr address,
                          unsigned depth) {
    each_child (child, scope)
        if (depth < DEEPEST_DIE && dwarf_haspc(child, address) > 0) {
            if (dwarf_tag(child) == DW_TAG_inlined_subroutine && dwarf_diename(child) &&
                function_entry(child, &instance->entry))
                instance->die = *child;
            enter_inlined(instance, child, address, depth + 1);
        }
}

static bool take_if_holding(Dwarf_Die *die, void *data) {
    struct function_instance *instance = data;
    Dwarf_Addr address = instance->entry;
    if (!has_code(die) || dwarf_haspc(die, address) <= 0 || !dwarf_diename(die) ||
        !function_entry(die, &instance->entry))
        return false;
    instance->die = instance->frame = *die;
    enter_inlined(instance, die, address, 0);
    return true;
}

/* For an address among the nops that precede the entry which DWARF gives. */
static bool find_place_before_entry(struct image *image, Dwarf_Addr address, struct code_place *place) {
    struct code_place function;
    Dwarf_Addr instruction = address - address % INSTRUCTION_ALIGNMENT;
    if (!find_place_at(image, instruction + image->debug_info->shift, &function))
        return false;
    *place = place_within(&function, address, function.line);
    return true;
}

bool find_place_holding(struct image *image, uint64_t address, struct code_place *place) {
    if (!image_has_dwarf(image))
        return false;
    address -= image->debug_info->shift;
    struct function_instance instance = {.entry = address};
    Dwarf_Die unit;
    if (!find_unit_at(image, address, &unit) || !visit_declarations(&unit, take_if_holding, &instance))
        return find_place_before_entry(image, address, place);
    struct code_place function = place_of_instance(image, &instance);
    int line = function.line;
    dwarf_lineno(dwarf_getsrc_die(&unit, address), &line);
    *place = place_within(&function, address, line);
    return true;
}

bool starts_statement(const struct code_place *place) {
    struct line_table table;
    Dwarf_Addr address = described_address(place);
    if (!read_line_table(place, &table))
        return false;
    size_t row = first_row_from(&table, address);
    return row < table.count && row_address(&table, row) == address;
}

bool find_place_linked_at(struct image *image, uint64_t address, struct code_place *place) {
    return image_has_dwarf(image) && is_live_code(image, address) &&
           find_place_holding(image, address + image->debug_info->shift, place);
}

const char *code_place_text(const struct code_place *place) {
    return arena_printf(place->image->target->arena, "%s@%s:%d", place->function, place->file, place->line);
}
