#include "compiler/target/sections.h"

#include "compiler/arch/machine.h"
#include "compiler/base/dictionary.h"
#include "compiler/base/parallel.h"
#include "compiler/base/vector.h"

#include <dwarf.h>
#include <inttypes.h>
#include <libdeflate.h>
#include <stdlib.h>
#include <string.h>
#include <zstd.h>

enum {
    COMPRESSED_BY_ZSTD = 2, /* ELFCOMPRESS_ZSTD */
    MOST_DEFLATE_RATIO = 1032,
    BYTES_WORTH_A_THREAD = 1 << 20,
};

Elf_Scn *section_named(Elf *elf, const char *name) {
    size_t names;
    if (elf_getshdrstrndx(elf, &names) != 0)
        return NULL;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        const char *found = gelf_getshdr(section, &header) ? elf_strptr(elf, names, header.sh_name) : NULL;
        if (found && strcmp(found, name) == 0 && header.sh_type != SHT_NOBITS)
            return section;
    }
    return NULL;
}

Elf_Data *elf_section(Elf *elf, const char *name, GElf_Shdr *header) {
    Elf_Scn *section = section_named(elf, name);
    Elf_Data *data = elf_getdata(section, NULL);
    return data && data->d_buf && (!header || gelf_getshdr(section, header)) ? data : NULL;
}

struct bytes bytes_of(const Elf_Data *data) {
    const uint8_t *start = data ? data->d_buf : NULL;
    return start ? (struct bytes){start, start + data->d_size} : (struct bytes){0};
}

struct bytes relocated_section(struct arena *arena, Elf *elf, const char *name) {
    GElf_Shdr header;
    const Elf_Data *data = elf_section(elf, name, &header);
    if (!data || data->d_size < sizeof(uint64_t))
        return (struct bytes){0};
    uint8_t *copy = arena_copy(arena, data->d_buf, data->d_size);
    Elf_Data *relocations = elf_section(elf, section_named(elf, ".rela.dyn") ? ".rela.dyn" : ".rela", NULL);
    GElf_Rela relocation;
    for (int i = 0; gelf_getrela(relocations, i, &relocation); i++) {
        uint64_t offset = relocation.r_offset - header.sh_addr;
        if (GELF_R_TYPE(relocation.r_info) == RELOCATION_RELATIVE &&
            offset <= data->d_size - sizeof(uint64_t))
            memcpy(copy + offset, &relocation.r_addend, sizeof(uint64_t));
    }
    return (struct bytes){copy, copy + data->d_size};
}

/* Replaces both views of the section: libdw reads the converted data, and libdwfl relocates the raw data. */
static void replace_contents(Elf_Scn *section, void *bytes, size_t size) {
    Elf_Data *views[] = {elf_getdata(section, NULL), elf_rawdata(section, NULL)};
    GElf_Shdr header;
    if (!views[0] || !views[1] || !gelf_getshdr(section, &header))
        return;
    for (size_t i = 0; i < COUNT_OF(views); i++) {
        views[i]->d_buf = bytes;
        views[i]->d_size = size;
        views[i]->d_type = ELF_T_BYTE;
    }
    header.sh_flags &= ~(GElf_Xword)SHF_COMPRESSED;
    header.sh_size = size;
    gelf_update_shdr(section, &header);
}

bool is_zstd_section(Elf_Scn *section) {
    GElf_Chdr compression;
    return gelf_getchdr(section, &compression) && compression.ch_type == COMPRESSED_BY_ZSTD;
}

struct decompression {
    Elf_Scn *section;
    unsigned method;
    struct bytes packed;
    void *plain; /* NULL if the section is damaged */
    size_t size;
    bool is_whole;
};

/* Returns false if the section is not compressed. */
static bool prepare_decompression(Elf_Scn *section, struct decompression *job) {
    GElf_Chdr header;
    if (!gelf_getchdr(section, &header))
        return false;
    struct bytes packed = bytes_from(bytes_of(elf_getdata(section, NULL)),
                                     elf32_getchdr(section) ? sizeof(Elf32_Chdr) : sizeof(Elf64_Chdr));
    *job = (struct decompression){
        .section = section, .method = header.ch_type, .packed = packed, .size = header.ch_size};
    /* Only a damaged header claims more than the method can make of the bytes. */
    if (job->method == COMPRESSED_BY_ZSTD ||
        job->size / MOST_DEFLATE_RATIO <= (size_t)(packed.end - packed.next))
        job->plain = malloc(job->size);
    return true;
}

/* libdeflate takes a third of the time of zlib, which libelf would use. */
static void decompress(void *jobs, size_t index) {
    struct decompression *job = (struct decompression *)jobs + index;
    size_t packed_size = job->packed.end - job->packed.next;
    if (job->plain && job->method == COMPRESSED_BY_ZSTD) {
        job->is_whole = ZSTD_decompress(job->plain, job->size, job->packed.next, packed_size) == job->size;
    } else if (job->plain && job->method == ELFCOMPRESS_ZLIB) {
        struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
        job->is_whole =
            inflater && libdeflate_zlib_decompress(inflater, job->packed.next, packed_size, job->plain,
                                                   job->size, NULL) == LIBDEFLATE_SUCCESS;
        libdeflate_free_decompressor(inflater);
    }
}

static bool finish_decompression(struct arena *arena, const struct decompression *job) {
    if (!job->is_whole) {
        free(job->plain);
        return false;
    }
    arena_defer(arena, free, job->plain);
    replace_contents(job->section, job->plain, job->size);
    return true;
}

bool decompress_section(struct arena *arena, Elf_Scn *section) {
    struct decompression job;
    if (!prepare_decompression(section, &job))
        return section;
    decompress(&job, 0);
    return finish_decompression(arena, &job);
}

static void decompress_all_sections(struct arena *arena, Elf *elf) {
    VECTOR(struct decompression) jobs = {0};
    size_t total = 0;
    struct decompression found;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
        if (prepare_decompression(section, &found)) {
            vector_push(arena, &jobs, found);
            total += found.size;
        }
    run_in_parallel(decompress, jobs.items, jobs.count,
                    total < BYTES_WORTH_A_THREAD ? 1 : busy_thread_count());
    vector_each (job, &jobs)
        finish_decompression(arena, job);
}

struct translation {
    struct arena *arena;
    struct bytes original;
    VECTOR(uint8_t) tables;
    struct dictionary offsets; /* each table's offset in `tables`, by its original offset */
};

static uint64_t copy_number(struct translation *translation, struct bytes *table) {
    const uint8_t *start = table->next;
    uint64_t number = take_variable(table, false);
    while (start < table->next)
        vector_push(translation->arena, &translation->tables, *start++);
    return number;
}

/* Returns false at the end of the abbreviation. */
static bool translate_attribute(struct translation *translation, struct bytes *table) {
    uint64_t name = copy_number(translation, table), form = copy_number(translation, table);
    if (form == DW_FORM_ref_sup4) {
        vector_last(&translation->tables) = 0x80 | (DW_FORM_GNU_ref_alt & 0x7f);
        vector_push(translation->arena, &translation->tables, DW_FORM_GNU_ref_alt >> 7);
    } else if (form == DW_FORM_implicit_const) {
        copy_number(translation, table);
    }
    return name || form;
}

static uint32_t translate_table(struct translation *translation, uint32_t original_offset) {
    const char *key = arena_printf(translation->arena, "%" PRIx32, original_offset);
    uint32_t *offset = dictionary_get(&translation->offsets, key);
    if (offset)
        return *offset;
    offset = arena_new(translation->arena, uint32_t);
    *offset = translation->tables.count;
    dictionary_put(translation->arena, &translation->offsets, key, offset);
    struct bytes table = bytes_from(translation->original, original_offset);
    while (copy_number(translation, &table)) {
        copy_number(translation, &table); /* the tag */
        copy_number(translation, &table); /* whether it has children */
        while (translate_attribute(translation, &table))
            continue;
    }
    return *offset;
}

/* dwz writes only 32-bit DWARF. */
static void translate_units(struct translation *translation, Elf_Scn *section) {
    struct bytes units =
        bytes_of(decompress_section(translation->arena, section) ? elf_getdata(section, NULL) : NULL);
    if (!units.next)
        return;
    const uint8_t *start = units.next;
    uint8_t *copy = arena_copy(translation->arena, start, units.end - start);
    while (units.next < units.end) {
        uint64_t length = take_fixed(&units, sizeof(uint32_t));
        struct bytes header = units;
        units = bytes_from(units, length);
        if (take_fixed(&header, sizeof(uint16_t)) >= 5)
            take_fixed(&header, 2); /* the unit's type and the size of an address */
        /* Only tables that overlap, in a damaged file, could grow that much. */
        if (units.next - header.next < (ptrdiff_t)sizeof(uint32_t) ||
            translation->tables.count > 2 * (size_t)(translation->original.end - translation->original.next))
            break;
        uint8_t *field = copy + (header.next - start);
        uint32_t offset = translate_table(translation, take_fixed(&header, sizeof offset));
        memcpy(field, &offset, sizeof offset);
    }
    replace_contents(section, copy, units.end - start);
}

/* libdw follows DW_FORM_ref_sup4 into the wrong file, so this replaces it with DW_FORM_GNU_ref_alt, which
 * means the same. The new form's number is a byte longer, so the tables of abbreviations move. */
static void translate_supplement_forms(struct arena *arena, Elf *elf) {
    Elf_Scn *abbreviations = section_named(elf, ".debug_abbrev");
    if (!decompress_section(arena, abbreviations))
        return;
    struct translation translation = {.arena = arena, .original = bytes_of(elf_getdata(abbreviations, NULL))};
    translate_units(&translation, section_named(elf, ".debug_info"));
    translate_units(&translation, section_named(elf, ".debug_types"));
    replace_contents(abbreviations, translation.tables.items, translation.tables.count);
}

/* libdw 0.188 reads past the end of a section whose last string has no NUL. */
static void drop_unterminated_string(struct arena *arena, Elf_Scn *section) {
    Elf_Data *data = decompress_section(arena, section) ? elf_getdata(section, NULL) : NULL;
    if (!data || !data->d_buf)
        return;
    const char *last = memrchr(data->d_buf, '\0', data->d_size);
    size_t size = last ? (size_t)(last + 1 - (const char *)data->d_buf) : 0;
    if (size < data->d_size)
        replace_contents(section, data->d_buf, size);
}

void make_dwarf_readable(struct arena *arena, Elf *elf) {
    decompress_all_sections(arena, elf);
    drop_unterminated_string(arena, section_named(elf, ".debug_str"));
    drop_unterminated_string(arena, section_named(elf, ".debug_line_str"));
    if (decompress_section(arena, section_named(elf, ".debug_sup")))
        translate_supplement_forms(arena, elf);
}
