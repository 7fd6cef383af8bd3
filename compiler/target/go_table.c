#include "compiler/target/go_table.h"

#include "compiler/arch/machine.h"

#include <string.h>

/* The runtime's pcHeader. Offsets are from its start. */
struct table_header {
    uint32_t magic;
    uint8_t padding[2], instruction_unit, pointer_size;
    uint64_t function_count, file_count, text_start;
    uint64_t names, units, files, values, functions;
};

/* The table has a row for each function, and a last row that marks the end of the last function. */
struct table_row {
    uint32_t text_offset, record_offset;
};

/* The start of the runtime's moduledata. */
struct module_data {
    uint64_t header;
    struct {
        uint64_t address, length, capacity;
    } names, other_parts[5];
    uint64_t buckets, lowest_address, highest_address, text_start;
};

/* The 32-bit words of the runtime's _func. Go 1.20 put another before FIELD_KINDS. */
enum record_field {
    FIELD_NAME = 1,
    FIELD_ARGUMENTS_SIZE = 2,
    FIELD_FACTS = 4,      /* one for each enum go_fact up to GO_LINE */
    FIELD_MORE_FACTS = 7, /* the number of further facts, which follow FIELD_KINDS */
    FIELD_UNIT = 8,
    FIELD_KINDS = 9,
};

enum {
    INLINED_CALL_FACT = 2, /* PCDATA_InlTreeIndex */
    INLINE_TREE_DATUM = 3, /* FUNCDATA_InlTree; the data follow the further facts */
};

#define SINCE_1_18 0xfffffff0
#define SINCE_1_20 0xfffffff1
#define KIND_SWITCHES_STACKS (2 << 8)
#define KIND_ASSEMBLY (4 << 8)

struct go_table {
    struct bytes bytes;
    uint64_t address;
    struct table_header header;
};

bool is_go_file(Elf *elf) {
    return section_named(elf, ".gopclntab") || section_named(elf, ".go.buildinfo");
}

static bool is_known_header(const struct table_header *header, size_t size) {
    return (header->magic == SINCE_1_18 || header->magic == SINCE_1_20) &&
           header->instruction_unit == INSTRUCTION_ALIGNMENT && header->pointer_size == sizeof(uint64_t) &&
           header->names < size && header->functions < size &&
           header->function_count < (size - header->functions) / sizeof(struct table_row);
}

static struct table_row row_at(const struct go_table *table, size_t index) {
    struct table_row row;
    memcpy(&row, table->bytes.next + table->header.functions + index * sizeof row, sizeof row);
    return row;
}

/* Returns the bytes from the moduledata that points to the table, and copies its start to `module`. If there
 * is none, they are empty and the module is zero. */
static struct bytes find_module(struct arena *arena, Elf *elf, const struct go_table *table,
                                struct module_data *module) {
    struct bytes data =
        relocated_section(arena, elf, section_named(elf, ".go.module") ? ".go.module" : ".noptrdata");
    for (; data.end - data.next >= (ptrdiff_t)sizeof *module; data.next += sizeof(uint64_t)) {
        memcpy(module, data.next, sizeof *module);
        if (module->header == table->address &&
            module->names.address == table->address + table->header.names &&
            module->lowest_address == module->text_start + row_at(table, 0).text_offset)
            return data;
    }
    *module = (struct module_data){0};
    return (struct bytes){0};
}

/* From Go 1.26 the header lacks the start of the code. */
static uint64_t find_text_start(struct arena *arena, Elf *elf, const struct go_table *table) {
    struct module_data module;
    find_module(arena, elf, table, &module);
    return module.text_start;
}

/* The table has its own section, unless a C linker has merged it into .data.rel.ro. */
const struct go_table *read_go_table(struct arena *arena, Elf *elf) {
    static const char *const sections[] = {".gopclntab", ".data.rel.ro.gopclntab", ".data.rel.ro"};
    for (size_t i = 0; i < COUNT_OF(sections) && is_go_file(elf); i++) {
        GElf_Shdr section;
        const Elf_Data *data = elf_section(elf, sections[i], &section);
        struct go_table table;
        for (size_t at = 0; data && at + sizeof table.header <= data->d_size; at += sizeof(uint64_t)) {
            table.bytes = bytes_from(bytes_of(data), at);
            memcpy(&table.header, table.bytes.next, sizeof table.header);
            if (!is_known_header(&table.header, data->d_size - at))
                continue;
            table.address = section.sh_addr + at;
            if (!table.header.text_start)
                table.header.text_start = find_text_start(arena, elf, &table);
            return table.header.text_start ? arena_copy(arena, &table, sizeof table) : NULL;
        }
    }
    return NULL;
}

static uint32_t word_at(struct bytes bytes, uint64_t index) {
    bytes = bytes_from(bytes, index * sizeof(uint32_t));
    return take_fixed(&bytes, sizeof(uint32_t));
}

static const char *string_at(const struct go_table *table, uint64_t offset) {
    struct bytes text = bytes_from(table->bytes, offset);
    return memchr(text.next, '\0', text.end - text.next) ? (const char *)text.next : "";
}

static unsigned kinds_field(const struct go_table *table) {
    return FIELD_KINDS + (table->header.magic == SINCE_1_20);
}

bool go_function_numbered(const struct go_table *table, size_t index, struct go_function *function) {
    if (!table || index >= table->header.function_count)
        return false;
    struct table_row row = row_at(table, index), next = row_at(table, index + 1);
    struct bytes record = bytes_from(table->bytes, table->header.functions + row.record_offset);
    uint32_t kinds = word_at(record, kinds_field(table));
    *function = (struct go_function){
        .name = string_at(table, table->header.names + word_at(record, FIELD_NAME)),
        .address = table->header.text_start + row.text_offset,
        .size = next.text_offset > row.text_offset ? next.text_offset - row.text_offset : 0,
        .arguments_size = word_at(record, FIELD_ARGUMENTS_SIZE),
        .is_assembly = kinds & KIND_ASSEMBLY,
        .switches_stacks = kinds & KIND_SWITCHES_STACKS,
        .table = table,
        .record = record,
    };
    return true;
}

bool go_function_holding(const struct go_table *table, uint64_t address, struct go_function *function) {
    size_t after = 0;
    for (size_t end = table ? table->header.function_count : 0; after < end;) {
        size_t middle = after + (end - after) / 2;
        if (table->header.text_start + row_at(table, middle).text_offset <= address)
            after = middle + 1;
        else
            end = middle;
    }
    return after && go_function_numbered(table, after - 1, function) &&
           address - function->address < function->size;
}

struct go_run go_runs(const struct go_function *function, enum go_fact fact) {
    const struct go_table *table = function->table;
    uint32_t offset = 0;
    if (fact != GO_INLINED_CALL)
        offset = word_at(function->record, FIELD_FACTS + fact);
    else if (word_at(function->record, FIELD_MORE_FACTS) > INLINED_CALL_FACT)
        offset = word_at(function->record, kinds_field(table) + 1 + INLINED_CALL_FACT);
    return (struct go_run){.end = function->address,
                           .value = -1,
                           .rest = bytes_from(table->bytes, table->header.values + offset),
                           .limit = offset ? function->address + function->size : 0};
}

/* A run is encoded as the change of the value, with the sign in the lowest bit, and then a length. A change
 * of 0 ends the list, except in the first run. */
bool next_go_run(struct go_run *run) {
    uint32_t change = take_variable(&run->rest, false);
    if ((!change && run->start) || run->end >= run->limit)
        return false;
    run->value = (int32_t)((uint32_t)run->value + (change & 1 ? ~(change >> 1) : change >> 1));
    run->start = run->end;
    run->end += (uint64_t)(uint32_t)take_variable(&run->rest, false) * INSTRUCTION_ALIGNMENT;
    return run->end > run->start;
}

int32_t go_value_at(const struct go_function *function, enum go_fact fact, uint64_t address) {
    for (struct go_run run = go_runs(function, fact); next_go_run(&run);)
        if (address < run.end)
            return run.value;
    return -1;
}

const char *go_file_name(const struct go_function *function, int32_t number) {
    const struct go_table *table = function->table;
    uint32_t offset = word_at(bytes_from(table->bytes, table->header.units),
                              (uint64_t)word_at(function->record, FIELD_UNIT) + (uint32_t)number);
    return string_at(table, table->header.files + offset);
}

/* Reads a row of the function's tree: the runtime's inlinedCall, which lost two members in Go 1.20. Fails
 * unless the row has the start of a name and a place in the function. */
static const char *read_inlined_call(const struct go_function *function, struct bytes trees, uint32_t index,
                                     uint64_t *call_address) {
    const struct go_table *table = function->table;
    bool is_new = table->header.magic == SINCE_1_20;
    unsigned row_words = is_new ? 4 : 5, name_field = is_new ? 1 : 3, data_count_shift = 24;
    if (word_at(function->record, kinds_field(table)) >> data_count_shift <= INLINE_TREE_DATUM)
        return NULL;
    uint64_t data = (uint64_t)kinds_field(table) + 1 + word_at(function->record, FIELD_MORE_FACTS);
    struct bytes row = bytes_from(bytes_from(trees, word_at(function->record, data + INLINE_TREE_DATUM)),
                                  (uint64_t)index * row_words * sizeof(uint32_t));
    uint32_t name = word_at(row, name_field), call = word_at(row, name_field + 1);
    if (!name || table->header.names + name >= table->header.units ||
        *string_at(table, table->header.names + name - 1) || call >= function->size)
        return NULL;
    *call_address = function->address + call;
    return string_at(table, table->header.names + name);
}

const char *go_inlined_at(const struct go_function *function, struct bytes trees, uint64_t *address) {
    int32_t index = go_value_at(function, GO_INLINED_CALL, *address);
    return index < 0 ? NULL : read_inlined_call(function, trees, index, address);
}

static bool holds_inline_trees(const struct go_table *table, struct bytes trees) {
    const unsigned enough = 32;
    unsigned count = 0;
    struct go_function function;
    for (size_t i = 0; count < enough && go_function_numbered(table, i, &function); i++) {
        uint64_t address;
        for (struct go_run run = go_runs(&function, GO_INLINED_CALL); next_go_run(&run);) {
            if (run.value >= 0 && !read_inlined_call(&function, trees, run.value, &address))
                return false;
            count += run.value >= 0;
        }
    }
    return count;
}

static struct bytes bytes_at_address(Elf *elf, uint64_t address) {
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section)) && gelf_getshdr(section, &header);)
        if (header.sh_type == SHT_PROGBITS && header.sh_flags & SHF_ALLOC &&
            address - header.sh_addr < header.sh_size)
            return bytes_from(bytes_of(elf_getdata(section, NULL)), address - header.sh_addr);
    return (struct bytes){0};
}

/* The moduledata's `gofunc` points to the trees. Releases keep adding members before it, so each of the
 * likely members is tried, from where Go 1.18 has it. */
struct bytes find_go_inline_trees(struct arena *arena, Elf *elf, const struct go_table *table) {
    const unsigned first_member = 15, most_members = 16;
    struct module_data module;
    struct bytes members =
        bytes_from(find_module(arena, elf, table, &module), sizeof module + first_member * sizeof(uint64_t));
    for (unsigned i = 0; i < most_members; i++) {
        struct bytes trees = bytes_at_address(elf, take_fixed(&members, sizeof(uint64_t)));
        if (trees.next && holds_inline_trees(table, trees))
            return trees;
    }
    return (struct bytes){0};
}
