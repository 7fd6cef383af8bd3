#include "runtime/symbols/inlined.h"

#include "compiler/abi/frame_text.h"
#include "compiler/target/dwarf.h"
#include "compiler/target/executable.h"
#include "compiler/target/go_table.h"
#include "runtime/symbols/rows.h"
#include "runtime/symbols/word_map.h"

#include <libiberty/demangle.h>
#include <stdlib.h>
#include <string.h>

struct inlining {
    struct arena arena;
    Elf *elf;
    const struct go_table *go;
    struct bytes go_trees;
    Dwarf *dwarf;
    size_t bytes, refused_bytes;
    /* Values of rows are 1 + an index into `units`, or into a unit's functions. */
    struct rows unit_rows;
    VECTOR(struct unit {
        Dwarf_Die die;
        bool is_indexed;
        struct rows function_rows;
        VECTOR(Dwarf_Die) functions;
    }) units;
    struct dictionary names; /* each is stored once */
    struct word_map answers; /* by file offset, and whether they have sources */
};

struct answer {
    size_t count;
    struct inlined_call calls[];
};

/* libdw reads all these sections into memory, and decompresses them. */
static size_t size_of_dwarf(Elf *elf) {
    size_t names, total = 0;
    for (Elf_Scn *section = NULL;
         elf_getshdrstrndx(elf, &names) == 0 && (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        GElf_Chdr compressed;
        const char *name = gelf_getshdr(section, &header) ? elf_strptr(elf, names, header.sh_name) : NULL;
        if (!name || !strstr(name, "debug_"))
            continue;
        size_t size = header.sh_size;
        if (header.sh_flags & SHF_COMPRESSED && size <= INT32_MAX && gelf_getchdr(section, &compressed))
            size = compressed.ch_size;
        total += size <= INT32_MAX ? size : INT32_MAX;
    }
    return total;
}

static void add_ranges_of(struct row_builder *builder, Dwarf_Die *die, word value) {
    Dwarf_Addr base, start, end;
    for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;)
        if (start) /* the linker leaves 0 for code that it has dropped */
            add_range(builder, start, end, value, 0);
}

/* .debug_aranges would do, but clang does not write it. */
static void index_units(struct inlining *inlining) {
    struct arena scratch = {0};
    struct row_builder builder = {.arena = &scratch};
    Dwarf_Die die;
    uint8_t type;
    for (Dwarf_CU *at = NULL; dwarf_get_units(inlining->dwarf, at, &at, NULL, &type, &die, NULL) == 0;) {
        if (type != DW_UT_compile && type != DW_UT_skeleton)
            continue;
        vector_push(&inlining->arena, &inlining->units, (struct unit){.die = die});
        add_ranges_of(&builder, &die, inlining->units.count);
    }
    inlining->unit_rows = finish_rows(&builder, &inlining->arena);
    arena_free(&scratch);
}

static void open_dwarf_of(struct inlining *inlining, const char *path, size_t most_bytes) {
    struct debug_search search = {.arena = &inlining->arena, .access = ELF_C_READ};
    struct debug_file holder = {inlining->elf, path};
    if (!holds_dwarf(holder.elf))
        holder = find_debug_file(&search, holder);
    size_t size = holder.elf && holds_dwarf(holder.elf) ? size_of_dwarf(holder.elf) : 0;
    *(size > most_bytes ? &inlining->refused_bytes : &inlining->bytes) = size;
    inlining->dwarf = inlining->bytes ? open_dwarf(search.arena, holder.elf) : NULL;
    if (inlining->dwarf) {
        attach_supplement(&search, inlining->dwarf, holder.path);
        index_units(inlining);
    }
}

struct inlining *open_inlining(Elf *elf, const char *path, size_t most_bytes) {
    struct inlining *inlining = resize_block(NULL, sizeof *inlining);
    *inlining = (struct inlining){.elf = elf};
    inlining->go = elf ? read_go_table(&inlining->arena, elf) : NULL;
    if (inlining->go)
        inlining->go_trees = find_go_inline_trees(&inlining->arena, elf, inlining->go);
    else if (elf)
        open_dwarf_of(inlining, path, most_bytes);
    /* Most files have neither, and then nothing of them needs to stay in memory. */
    if (!inlining->go && !inlining->dwarf) {
        arena_free(&inlining->arena);
        elf_end(elf);
        *inlining = (struct inlining){.refused_bytes = inlining->refused_bytes};
    }
    return inlining;
}

void close_inlining(struct inlining *inlining) {
    if (!inlining)
        return;
    word_map_free(&inlining->answers);
    arena_free(&inlining->arena);
    elf_end(inlining->elf);
    free(inlining);
}

size_t inlining_bytes(const struct inlining *inlining) {
    return inlining ? inlining->bytes : 0;
}

size_t inlining_refused_bytes(const struct inlining *inlining) {
    return inlining->refused_bytes;
}

/* Returns a lasting copy of the text, made harmless to print. */
static const char *shown_text(struct inlining *inlining, const char *text) {
    char *shown = dictionary_get(&inlining->names, text);
    if (!shown) {
        shown = arena_strndup(&inlining->arena, text, strnlen(text, MOST_NAME_BYTES - 1));
        make_name_harmless(shown);
        dictionary_put(&inlining->arena, &inlining->names, arena_strdup(&inlining->arena, text), shown);
    }
    return shown;
}

/* Functions are also found in namespaces and classes, and those of a lambda within other functions. */
static void index_functions(struct inlining *inlining, struct unit *unit, struct row_builder *builder,
                            Dwarf_Die *parent, int depth) {
    each_child (child, parent) {
        int tag = dwarf_tag(child);
        if (tag == DW_TAG_subprogram &&
            (dwarf_hasattr(child, DW_AT_low_pc) || dwarf_hasattr(child, DW_AT_ranges))) {
            vector_push(&inlining->arena, &unit->functions, *child);
            add_ranges_of(builder, child, unit->functions.count);
        }
        if (depth < DEEPEST_DIE && tag != DW_TAG_inlined_subroutine && tag != DW_TAG_enumeration_type)
            index_functions(inlining, unit, builder, child, depth + 1);
    }
}

static bool find_function(struct inlining *inlining, Dwarf_Addr address, Dwarf_Die *function) {
    word number = search_rows(&inlining->unit_rows, address).value;
    struct unit *unit = number ? &inlining->units.items[number - 1] : NULL;
    if (unit && !unit->is_indexed) {
        struct arena scratch = {0};
        struct row_builder builder = {.arena = &scratch};
        if (open_split_unit(&unit->die))
            index_functions(inlining, unit, &builder, &unit->die, 0);
        unit->function_rows = finish_rows(&builder, &inlining->arena);
        unit->is_indexed = true;
        arena_free(&scratch);
    }
    number = unit ? search_rows(&unit->function_rows, address).value : 0;
    if (number)
        *function = unit->functions.items[number - 1];
    return number;
}

/* Replaces the scope with the block or the inlined call in it that holds the address. */
static bool enter_scope(Dwarf_Die *scope, Dwarf_Addr address) {
    each_child (child, scope) {
        int tag = dwarf_tag(child);
        if ((tag == DW_TAG_inlined_subroutine || tag == DW_TAG_lexical_block) &&
            dwarf_haspc(child, address) > 0) {
            *scope = *child;
            return true;
        }
    }
    return false;
}

/* The name has its scopes and no parameters, as a symbol's has. */
static const char *name_of_function(struct inlining *inlining, Dwarf_Die *die) {
    Dwarf_Attribute attribute;
    const char *symbol = dwarf_formstring(dwarf_attr_integrate(die, DW_AT_linkage_name, &attribute));
    char *readable = symbol && is_mangled(symbol) ? cplus_demangle(symbol, DMGL_AUTO) : NULL;
    const char *name = readable ? readable : dwarf_diename(die);
    name = shown_text(inlining, name ? name : "[unknown]");
    free(readable);
    return name;
}

static struct inlined_call describe_call(struct inlining *inlining, Dwarf_Die *die, bool wants_source) {
    struct inlined_call call = {.name = name_of_function(inlining, die)};
    Dwarf_Attribute attribute;
    Dwarf_Word index;
    Dwarf_Die unit;
    Dwarf_Files *files;
    if (!wants_source || !die_number(die, DW_AT_call_file, &index) ||
        !die_number(die, DW_AT_call_line, &call.line) || !dwarf_diecu(die, &unit, NULL, NULL) ||
        dwarf_getsrcfiles(&unit, &files, NULL) != 0)
        return call;
    const char *name = dwarf_filesrc(files, index, NULL, NULL);
    const char *directory = dwarf_formstring(dwarf_attr_integrate(&unit, DW_AT_comp_dir, &attribute));
    char path[MOST_NAME_BYTES];
    if (name && *name != '/' && directory && *directory == '/' &&
        snprintf(path, sizeof path, "%s/%s", directory, name) > 0)
        name = path;
    call.source = name ? shown_text(inlining, name) : NULL;
    return call;
}

static size_t find_in_dwarf(struct inlining *inlining, Dwarf_Addr address, bool wants_sources,
                            struct inlined_call *calls) {
    Dwarf_Die scope, found[MOST_INLINED_CALLS];
    size_t count = 0;
    if (!find_function(inlining, address, &scope))
        return 0;
    for (int depth = 0; depth < DEEPEST_DIE && count < MOST_INLINED_CALLS && enter_scope(&scope, address);
         depth++)
        if (dwarf_tag(&scope) == DW_TAG_inlined_subroutine)
            found[count++] = scope;
    for (size_t i = 0; i < count; i++)
        calls[i] = describe_call(inlining, &found[count - 1 - i], wants_sources);
    return count;
}

static size_t find_in_go(struct inlining *inlining, word address, struct inlined_call *calls) {
    struct go_function function;
    size_t count = 0;
    if (!go_function_holding(inlining->go, address, &function))
        return 0;
    for (const char *name;
         count < MOST_INLINED_CALLS && (name = go_inlined_at(&function, inlining->go_trees, &address));)
        calls[count++] = (struct inlined_call){
            shown_text(inlining, name),
            shown_text(inlining, go_file_name(&function, go_value_at(&function, GO_FILE, address))),
            go_value_at(&function, GO_LINE, address)};
    return count;
}

static word address_of_offset(Elf *elf, word offset) {
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(elf, i, &segment); i++)
        if (segment.p_type == PT_LOAD && offset - segment.p_offset < segment.p_filesz)
            return segment.p_vaddr + (offset - segment.p_offset);
    return 0;
}

size_t find_inlined_calls(struct inlining *inlining, word file_offset, bool wants_sources,
                          struct inlined_call *calls) {
    if (!inlining->go && !inlining->dwarf)
        return 0;
    word question = file_offset * 2 + wants_sources;
    struct answer *answer = word_map_get(&inlining->answers, question);
    if (!answer) {
        word address = address_of_offset(inlining->elf, file_offset);
        size_t count = inlining->go ? find_in_go(inlining, address, calls)
                                    : find_in_dwarf(inlining, address, wants_sources, calls);
        answer = resize_block(NULL, sizeof *answer + count * sizeof *calls);
        answer->count = count;
        memcpy(answer->calls, calls, count * sizeof *calls);
        word_map_put(&inlining->answers, question, answer);
    }
    memcpy(calls, answer->calls, answer->count * sizeof *calls);
    return answer->count;
}
