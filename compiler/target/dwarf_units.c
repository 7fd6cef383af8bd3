/* Picks the compilation units that are worth reading. A kernel has thousands, with tens of millions of
 * DIEs. */
#include "compiler/target/dwarf.h"

#include "compiler/base/progress.h"
#include "compiler/target/go.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

bool die_flag(Dwarf_Die *die, unsigned attribute) {
    Dwarf_Attribute found;
    bool flag = false;
    return dwarf_formflag(dwarf_attr_integrate(die, attribute, &found), &flag) == 0 && flag;
}

bool die_number(Dwarf_Die *die, unsigned attribute, Dwarf_Word *number) {
    Dwarf_Attribute found;
    return dwarf_formudata(dwarf_attr_integrate(die, attribute, &found), number) == 0;
}

bool die_reference(Dwarf_Die *die, unsigned attribute, Dwarf_Die *referred) {
    Dwarf_Attribute found;
    return dwarf_formref_die(dwarf_attr_integrate(die, attribute, &found), referred);
}

bool die_is_named(Dwarf_Die *die, const char *name) {
    const char *own = dwarf_diename(die);
    return own && strcmp(own, name) == 0;
}

/* What follows the last "::" that is not among a template's arguments. */
static const char *unscoped(const char *name) {
    for (const char *colons; (colons = strstr(name, "::")) && !memchr(name, '<', colons - name);)
        name = colons + strlen("::");
    return name;
}

bool die_has_scoped_name(Dwarf_Die *die, const char *name) {
    const char *rest = unscoped(name);
    if (rest == name || !die_is_named(die, rest))
        return die_is_named(die, name);
    Dwarf_Die declared, *scopes = NULL;
    int count =
        dwarf_getscopes_die(die_reference(die, DW_AT_specification, &declared) ? &declared : die, &scopes);
    for (int i = 1; i < count && rest > name; i++) {
        const char *scope = dwarf_diename(&scopes[i]);
        size_t length = scope ? strlen(scope) + strlen("::") : 0;
        if (!scope || length > (size_t)(rest - name) || strncmp(rest - length, scope, strlen(scope)) != 0)
            break;
        rest -= length;
    }
    free(scopes);
    return rest == name;
}

/* dwarf_decl_file() takes file 0 to mean none. But in DWARF 5 it is the unit's main file, and clang uses
 * it. */
const char *die_file(Dwarf_Die *die) {
    Dwarf_Attribute attribute;
    Dwarf_Word index;
    Dwarf_Die unit;
    Dwarf_Half version;
    Dwarf_Files *files;
    if (dwarf_formudata(dwarf_attr_integrate(die, DW_AT_decl_file, &attribute), &index) != 0 ||
        !dwarf_cu_die(attribute.cu, &unit, &version, NULL, NULL, NULL, NULL, NULL) || (!index && version < 5))
        return NULL;
    /* A split unit's files are those of its skeleton's line table. */
    if (dwarf_attr_integrate(&unit, DW_AT_stmt_list, &attribute))
        dwarf_cu_die(attribute.cu, &unit, NULL, NULL, NULL, NULL, NULL, NULL);
    return dwarf_getsrcfiles(&unit, &files, NULL) == 0 ? dwarf_filesrc(files, index, NULL, NULL) : NULL;
}

bool file_matches(const char *pattern, const char *path) {
    while (path && fnmatch(pattern, path, 0) != 0) {
        path = strchr(path, '/');
        path = path ? path + 1 : NULL;
    }
    return path;
}

static bool visit_type_units(Dwarf *dwarf, die_visitor *visit, void *data) {
    Dwarf_Die unit;
    uint8_t type;
    for (Dwarf_CU *at = NULL; dwarf_get_units(dwarf, at, &at, NULL, &type, &unit, NULL) == 0;)
        if ((type == DW_UT_type || type == DW_UT_split_type) && unit.addr && visit(&unit, data))
            return true;
    return false;
}

bool visit_units(struct image *image, die_visitor *visit, void *data) {
    progress_note("searching DWARF");
    Dwarf *own = image->debug_info->dwarf, *last_split = NULL;
    Dwarf_Die unit;
    for (Dwarf_CU *at = NULL; dwarf_get_units(own, at, &at, NULL, NULL, &unit, NULL) == 0;) {
        if (!unit.addr || !open_split_unit(&unit))
            continue;
        Dwarf *holder = dwarf_cu_getdwarf(unit.cu);
        if (visit(&unit, data) ||
            (holder != own && holder != last_split && visit_type_units(last_split = holder, visit, data)))
            return true;
    }
    return false;
}

struct mention_search {
    const Elf_Data *entries;
    const char *inline_name;  /* to look for among the DIEs themselves, or NULL */
    VECTOR(uint32_t) offsets; /* of the name among the strings */
    die_visitor *visit;
    void *data;
};

/* memmem takes several instructions for each byte if the needle is short. Large bytes are rare in DWARF, so
 * memchr finds the needle's largest much sooner. */
static bool holds_bytes(const uint8_t *bytes, size_t size, const void *needle, size_t length) {
    const uint8_t *wanted = needle;
    size_t rarest = 0;
    for (size_t i = 1; i < length; i++)
        rarest = wanted[i] > wanted[rarest] ? i : rarest;
    for (size_t at = 0; at + length <= size; at++) {
        const uint8_t *found = memchr(bytes + at + rarest, wanted[rarest], size - length + 1 - at);
        if (!found)
            break;
        at = (size_t)(found - bytes) - rarest;
        if (memcmp(bytes + at, wanted, length) == 0)
            return true;
    }
    return false;
}

static bool visit_if_mentioned(Dwarf_Die *unit, void *data) {
    struct mention_search *search = data;
    Dwarf_Off start = dwarf_dieoffset(unit), end;
    if (dwarf_nextcu(dwarf_cu_getdwarf(unit->cu), start - dwarf_cuoffset(unit), &end, NULL, NULL, NULL,
                     NULL) != 0 ||
        end > search->entries->d_size || start >= end)
        return search->visit(unit, search->data);
    const uint8_t *bytes = (const uint8_t *)search->entries->d_buf + start;
    const char *name = search->inline_name;
    vector_each (offset, &search->offsets)
        if (holds_bytes(bytes, end - start, offset, sizeof *offset))
            return search->visit(unit, search->data);
    return name && holds_bytes(bytes, end - start, name, strlen(name) + 1) &&
           search->visit(unit, search->data);
}

static bool holds_names_elsewhere(Elf *elf) {
    static const char *const signs[] = {".debug_str_offsets", ".debug_addr", ".debug_types", ".debug_sup",
                                        ".gnu_debugaltlink"};
    for (size_t i = 0; i < COUNT_OF(signs); i++)
        if (section_named(elf, signs[i]))
            return true;
    return false;
}

/* A DIE holds its name as an offset into .debug_str, and searching a unit for those four bytes is much faster
 * than decoding its DIEs. All units are visited where that does not work: for the shortest names and Go's,
 * which are stored inline, and for files that index their strings or keep DIEs in another section or file. */
bool visit_units_mentioning(struct image *image, const char *name, die_visitor *visit, void *data) {
    enum {
        LARGE_FILE = 1 << 20
    };
    Elf *elf = dwarf_getelf(image->debug_info->dwarf);
    struct mention_search search = {
        .entries = elf_section(elf, ".debug_info", NULL), .visit = visit, .data = data};
    const Elf_Data *strings = elf_section(elf, ".debug_str", NULL);
    name = unscoped(name);
    size_t size = strlen(name) + 1;
    if (!search.entries || search.entries->d_size < LARGE_FILE || !strings || size <= sizeof(uint32_t) ||
        holds_names_elsewhere(elf) || image_is_go(image))
        return visit_units(image, visit, data);

    const char *start = strings->d_buf, *end = start + strings->d_size;
    for (const char *at = start; (at = memmem(at, end - at, name, size)); at += size)
        vector_push(image->target->arena, &search.offsets, at - start);
    /* GCC stores longer names inline too under -fno-merge-debug-strings, which no kernel is built with. */
    search.inline_name = image->is_user_space ? name : NULL;
    return (search.offsets.count || search.inline_name) && visit_units(image, visit_if_mentioned, &search);
}

bool has_references_between_units(struct image *image) {
    struct bytes table = bytes_of(elf_section(dwarf_getelf(image->debug_info->dwarf), ".debug_abbrev", NULL));
    while (table.next < table.end) {
        if (!take_variable(&table, false)) /* the abbreviation's number, or the end of a unit's table */
            continue;
        take_variable(&table, false); /* the tag */
        take_fixed(&table, 1);        /* whether it has children */
        for (uint64_t name = 1, form = 1; name || form;) {
            name = take_variable(&table, false);
            form = take_variable(&table, false);
            if (form == DW_FORM_ref_addr || form == DW_FORM_indirect)
                return true;
            if (form == DW_FORM_implicit_const)
                take_variable(&table, true);
        }
    }
    return false;
}

struct inclusion_search {
    const Elf_Data *lines, *names;
    bool *is_wanted; /* by offset among the names */
    die_visitor *visit;
    void *data;
};

static bool visit_if_included(Dwarf_Die *unit, void *data) {
    struct inclusion_search *search = data;
    struct {
        uint32_t length;
        uint16_t version, sizes;
        uint32_t rest_length;
    } header = {0};
    const char *lines = search->lines->d_buf;
    Dwarf_Word start = 0;
    if (die_number(unit, DW_AT_stmt_list, &start) && start < search->lines->d_size &&
        search->lines->d_size - start >= sizeof header)
        memcpy(&header, lines + start, sizeof header);
    start += sizeof header;
    if (header.version != 5 || header.rest_length > search->lines->d_size - start)
        return search->visit(unit, search->data);

    for (uint32_t at = 0, name; at + sizeof name <= header.rest_length; at++) {
        memcpy(&name, lines + start + at, sizeof name);
        if (name < search->names->d_size && search->is_wanted[name])
            return search->visit(unit, search->data);
    }
    return false;
}

/* In DWARF 5, the header of a unit's line table holds the names of its files as offsets into .debug_line_str,
 * so the header is searched for those bytes. The names lack their directories. */
bool visit_units_including(struct image *image, const char *pattern, die_visitor *visit, void *data) {
    Elf *elf = dwarf_getelf(image->debug_info->dwarf);
    struct inclusion_search search = {.lines = elf_section(elf, ".debug_line", NULL),
                                      .names = elf_section(elf, ".debug_line_str", NULL),
                                      .visit = visit,
                                      .data = data};
    if (!search.lines || !search.names)
        return visit_units(image, visit, data);

    const char *ending = basename(pattern);
    if (strchr(ending, '*'))
        ending = strrchr(ending, '*');
    const char *names = search.names->d_buf;
    size_t size = search.names->d_size;
    search.is_wanted = arena_array(image->target->arena, bool, size);
    /* The linker may store one name as the tail of another, so every offset is tested. */
    for (size_t at = 0; at < size && memchr(names + at, '\0', size - at); at++)
        search.is_wanted[at] = file_matches(ending, names + at);
    return visit_units(image, visit_if_included, &search);
}

static bool visit_within(Dwarf_Die *scope, die_visitor *visit, void *data, unsigned depth) {
    each_child (child, scope) {
        Dwarf_Die imported;
        int tag = dwarf_tag(child);
        Dwarf_Die *inner = tag == DW_TAG_namespace ? child
                           : tag == DW_TAG_imported_unit && die_reference(child, DW_AT_import, &imported)
                               ? &imported
                               : NULL;
        if (inner ? depth < DEEPEST_DIE && visit_within(inner, visit, data, depth + 1) : visit(child, data))
            return true;
    }
    return false;
}

bool visit_declarations(Dwarf_Die *unit, die_visitor *visit, void *data) {
    return visit_within(unit, visit, data, 0);
}

bool find_unit_at(struct image *image, Dwarf_Addr address, Dwarf_Die *unit) {
    Dwarf *dwarf = image->debug_info->dwarf;
    if (dwarf_addrdie(dwarf, address, unit))
        return open_split_unit(unit);
    /* clang writes no index of addresses. */
    for (Dwarf_CU *at = NULL; dwarf_get_units(dwarf, at, &at, NULL, NULL, unit, NULL) == 0;)
        if (unit->addr && dwarf_haspc(unit, address) > 0)
            return open_split_unit(unit);
    return false;
}
