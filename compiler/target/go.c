/* Reads the function table and the build information of Go 1.18 and later. */
#include "compiler/target/go.h"

#include "compiler/target/image.h"

#include <stdlib.h>
#include <string.h>

/* The runtime's pcHeader. Offsets are from its start. */
struct table_header {
    uint32_t magic;
    uint8_t padding[2], instruction_unit, pointer_size;
    uint64_t function_count, file_count, text_start;
    uint64_t names, units, files, values, functions;
};

/* One more of these marks the end of the last function. */
struct table_row {
    uint32_t text_offset, record_offset;
};

/* The 32-bit words of the runtime's _func. Go 1.20 put another before FIELD_KINDS. */
enum record_field {
    FIELD_NAME = 1,
    FIELD_ARGUMENTS_SIZE = 2,
    FIELD_FILES = 5,
    FIELD_UNIT = 8,
    FIELD_KINDS = 9,
};

#define SINCE_1_18 0xfffffff0
#define SINCE_1_20 0xfffffff1
#define KIND_ASSEMBLY (4 << 8)

struct go_table {
    bool is_go;
    const char *bytes; /* NULL if the table is missing, or in a form that is not known */
    size_t size;
    struct table_header header;
};

static bool is_known_table(const struct go_table *table) {
    const struct table_header *header = &table->header;
    return (header->magic == SINCE_1_18 || header->magic == SINCE_1_20) && header->instruction_unit == 1 &&
           header->pointer_size == sizeof(uint64_t) && header->text_start && header->names < table->size &&
           header->functions < table->size &&
           header->function_count < (table->size - header->functions) / sizeof(struct table_row);
}

/* The table has a section to itself, unless a C linker has merged it into that of relocated data. */
static void find_table(Elf *elf, struct go_table *table) {
    static const char *const sections[] = {".gopclntab", ".data.rel.ro.gopclntab", ".data.rel.ro"};
    for (size_t i = 0; i < COUNT_OF(sections); i++) {
        Elf_Data *data = elf_section(elf, sections[i], NULL);
        for (size_t at = 0; data && at + sizeof table->header <= data->d_size; at += sizeof(uint64_t)) {
            memcpy(&table->header, (const char *)data->d_buf + at, sizeof table->header);
            table->size = data->d_size - at;
            if (is_known_table(table)) {
                table->bytes = (const char *)data->d_buf + at;
                return;
            }
        }
    }
}

static const struct go_table *table_of(struct image *image) {
    if (image->go_table)
        return image->go_table;
    struct go_table *table = image->go_table = arena_new(image->target->arena, struct go_table);
    Elf *elf = image->executable ? image->executable->elf : NULL;
    table->is_go = elf_section(elf, ".gopclntab", NULL) || elf_section(elf, ".go.buildinfo", NULL);
    if (table->is_go)
        find_table(elf, table);
    return table;
}

bool image_is_go(struct image *image) {
    return table_of(image)->is_go;
}

static struct table_row row_at(const struct go_table *table, size_t index) {
    struct table_row row;
    memcpy(&row, table->bytes + table->header.functions + index * sizeof row, sizeof row);
    return row;
}

bool is_go_code(struct image *image, uint64_t address) {
    const struct go_table *table = table_of(image);
    if (!table->is_go)
        return false;
    if (table->bytes)
        return address - table->header.text_start < row_at(table, table->header.function_count).text_offset;
    const struct code_symbol *function = function_holding(image, address);
    return !function || strchr(function->name, '.');
}

/* Past the end of the table there are zeroes. */
static uint32_t word_at(const struct go_table *table, uint64_t offset) {
    uint32_t word = 0;
    if (offset < table->size && table->size - offset >= sizeof word)
        memcpy(&word, table->bytes + offset, sizeof word);
    return word;
}

static const char *string_at(const struct go_table *table, uint64_t offset) {
    return offset < table->size && memchr(table->bytes + offset, '\0', table->size - offset)
               ? table->bytes + offset
               : "";
}

static uint32_t field_of(const struct go_table *table, struct table_row row, enum record_field field) {
    return word_at(table, table->header.functions + row.record_offset + field * sizeof(uint32_t));
}

/* The list of a function's files starts with its first file's number plus one, doubled, in groups of 7 bits.
 */
static const char *file_of(const struct go_table *table, struct table_row row) {
    uint32_t bytes = word_at(table, table->header.values + field_of(table, row, FIELD_FILES));
    uint64_t doubled = (bytes & 0x7f) | (bytes & 0x80 ? (bytes >> 8 & 0x7f) << 7 : 0);
    uint64_t index = field_of(table, row, FIELD_UNIT) + doubled / 2 - 1;
    return string_at(table,
                     table->header.files + word_at(table, table->header.units + index * sizeof(uint32_t)));
}

/* An adapter between Go's two calling conventions has the name of the function that it calls. */
void add_go_functions(struct image *image, code_symbol_list *symbols) {
    struct arena *arena = image->target->arena;
    const struct go_table *table = table_of(image);
    struct dictionary written = {0};
    for (int are_generated = 0; are_generated < 2; are_generated++)
        for (size_t i = 0; table->bytes && i < table->header.function_count; i++) {
            struct table_row row = row_at(table, i), next = row_at(table, i + 1);
            const char *name = string_at(table, table->header.names + field_of(table, row, FIELD_NAME));
            if (!*name || next.text_offset <= row.text_offset ||
                are_generated != (strcmp(file_of(table, row), "<autogenerated>") == 0) ||
                (are_generated && dictionary_get(&written, name)))
                continue;
            dictionary_put(arena, &written, name, image);
            vector_push(arena, symbols,
                        (struct code_symbol){.name = name,
                                             .address = table->header.text_start + row.text_offset,
                                             .size = next.text_offset - row.text_offset,
                                             .is_global = true});
        }
}

static int compare_with_row(const void *wanted, const void *bytes) {
    struct table_row row;
    memcpy(&row, bytes, sizeof row);
    return (*(const uint64_t *)wanted > row.text_offset) - (*(const uint64_t *)wanted < row.text_offset);
}

bool find_go_function(struct image *image, uint64_t address, struct go_function *function) {
    const struct go_table *table = table_of(image);
    uint64_t offset = address - table->header.text_start;
    struct table_row row;
    const void *found = table->bytes ? bsearch(&offset, table->bytes + table->header.functions,
                                               table->header.function_count, sizeof row, compare_with_row)
                                     : NULL;
    if (!found)
        return false;
    memcpy(&row, found, sizeof row);
    uint32_t kinds = field_of(table, row, FIELD_KINDS + (table->header.magic == SINCE_1_20));
    *function = (struct go_function){field_of(table, row, FIELD_ARGUMENTS_SIZE), kinds & KIND_ASSEMBLY};
    return true;
}

/* The version follows a header of 32 bytes and a byte for its length. */
unsigned go_release(struct image *image) {
    enum {
        VERSION_OFFSET = 33
    };
    char version[16] = "";
    Elf_Data *data = image_is_go(image) ? elf_section(image->executable->elf, ".go.buildinfo", NULL) : NULL;
    if (data && data->d_size >= VERSION_OFFSET + sizeof version - 1)
        memcpy(version, (const char *)data->d_buf + VERSION_OFFSET, sizeof version - 1);
    return strncmp(version, "go1.", strlen("go1.")) == 0 ? strtoul(version + strlen("go1."), NULL, 10) : 0;
}
