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

struct go_table {
    bool is_go;
    const char *bytes; /* NULL if the table is missing, or in a form that is not known */
    size_t size;
    struct table_header header;
};

static bool is_known_table(const struct go_table *table) {
    const uint32_t since_1_18 = 0xfffffff0, since_1_20 = 0xfffffff1;
    const struct table_header *header = &table->header;
    return (header->magic == since_1_18 || header->magic == since_1_20) && header->names < table->size &&
           header->functions < table->size &&
           header->function_count < (table->size - header->functions) / sizeof(struct table_row);
}

static const struct go_table *table_of(struct image *image) {
    if (image->go_table)
        return image->go_table;
    struct go_table *table = image->go_table = arena_new(image->target->arena, struct go_table);
    Elf *elf = image->executable ? image->executable->elf : NULL;
    Elf_Data *data = elf_section(elf, ".gopclntab", NULL);
    if (!data)
        data = elf_section(elf, ".data.rel.ro.gopclntab", NULL);
    table->is_go = data || elf_section(elf, ".go.buildinfo", NULL);
    if (!data || data->d_size < sizeof table->header)
        return table;
    memcpy(&table->header, data->d_buf, sizeof table->header);
    table->size = data->d_size;
    table->bytes = is_known_table(table) && table->header.text_start ? data->d_buf : NULL;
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
    const struct code_symbol *function = function_holding(image, address);
    return !function || strchr(function->name, '.') ||
           (table->bytes &&
            address - table->header.text_start < row_at(table, table->header.function_count).text_offset);
}

/* A function's record starts with two 32-bit words: its place in the text, and that of its name. */
static const char *name_in_row(const struct go_table *table, struct table_row row) {
    uint32_t words[2];
    uint64_t record = table->header.functions + row.record_offset;
    if (record + sizeof words > table->size)
        return NULL;
    memcpy(words, table->bytes + record, sizeof words);
    uint64_t name = table->header.names + words[1];
    return name < table->size && memchr(table->bytes + name, '\0', table->size - name) ? table->bytes + name
                                                                                       : NULL;
}

void add_go_functions(struct image *image, code_symbol_list *symbols) {
    const struct go_table *table = table_of(image);
    for (size_t i = 0; table->bytes && i < table->header.function_count; i++) {
        struct table_row row = row_at(table, i), next = row_at(table, i + 1);
        const char *name = name_in_row(table, row);
        if (name && next.text_offset > row.text_offset)
            vector_push(image->target->arena, symbols,
                        (struct code_symbol){.name = name,
                                             .address = table->header.text_start + row.text_offset,
                                             .size = next.text_offset - row.text_offset,
                                             .is_global = true});
    }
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
