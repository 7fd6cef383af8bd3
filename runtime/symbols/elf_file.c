#include "runtime/symbols/elf_file.h"

#include "runtime/arch/frame_rules.h"
#include "runtime/symbols/table_readers.h"

#include <elfutils/libdwelf.h>
#include <limits.h>
#include <stdio.h>
#include <sys/param.h>
#include <unistd.h>

static const char *hex_digits(struct arena *arena, const unsigned char *bytes, ssize_t length) {
    char *digits = arena_alloc(arena, 2 * length + 1);
    for (ssize_t i = 0; i < length; i++)
        snprintf(digits + 2 * i, 3, "%02x", bytes[i]);
    return digits;
}

static void read_module(const struct elf_file *file) {
    word size = 0;
    if (file->segments.count) {
        const GElf_Phdr *last = &vector_last(&file->segments);
        size = roundup(last->p_vaddr + last->p_memsz - file->segments.items[0].p_vaddr, (word)getpagesize());
    }
    add_text(file->builder, ""); /* so that the value is not 0 */
    add_range(file->builder, 0, FILE_OFFSET_OF(UINT64_MAX),
              TEXT_ROW(size, add_text(file->builder, file->path)), 0);
    const void *id = NULL;
    ssize_t length = file->elf ? dwelf_elf_gnu_build_id(file->elf, &id) : 0;
    const char *digits =
        length > 0 && length <= NAME_MAX / 2 ? hex_digits(file->builder->arena, id, length) : "";
    add_range(file->builder, BUILD_ID_OFFSET, BUILD_ID_OFFSET + 1,
              TEXT_ROW(0, add_text(file->builder, digits)), 0);
}

static bool read_headers(struct elf_file *file) {
    size_t count;
    if (!file->elf || !gelf_getehdr(file->elf, &file->header) ||
        file->header.e_ident[EI_DATA] != ELFDATA2LSB || elf_getphdrnum(file->elf, &count) != 0)
        return false;
    GElf_Phdr segment;
    for (size_t i = 0; i < count && gelf_getphdr(file->elf, (int)i, &segment); i++)
        if (segment.p_type == PT_LOAD)
            vector_push(file->builder->arena, &file->segments, segment);
    return file->segments.count;
}

struct rows read_file_table(Elf *elf, const char *path, enum file_table table, struct arena *arena) {
    static const struct {
        void (*read)(const struct elf_file *file);
        bool needs_own_machine;
    } readers[FILE_TABLE_COUNT] = {
        [TABLE_UNWIND] = {read_call_frames, true}, [TABLE_MODULE] = {read_module, false},
        [TABLE_SYMBOLS] = {read_symbols, false},   [TABLE_LINES] = {read_lines, false},
        [TABLE_LANGUAGE] = {read_language, true},
    };
    struct arena scratch = {0};
    struct row_builder builder = {.arena = &scratch};
    struct elf_file file = {.elf = elf, .path = path, .builder = &builder};
    bool is_usable = read_headers(&file);
    bool is_for_own_machine =
        file.header.e_machine == ELF_MACHINE && file.header.e_ident[EI_CLASS] == ELFCLASS64;
    is_for_own_machine |= table == TABLE_UNWIND && has_unwindable_code(&file.header);
    if (table == TABLE_MODULE || (is_usable && (is_for_own_machine || !readers[table].needs_own_machine)))
        readers[table].read(&file);
    struct rows rows = finish_rows(&builder, arena);
    arena_free(&scratch);
    return rows;
}
