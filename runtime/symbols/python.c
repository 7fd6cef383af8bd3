/* Recognises CPython by the symbols that it exports, and decodes its line tables. */
#include "runtime/symbols/language_reader.h"

#include <string.h>

#define DEBUG_COOKIE "xdebugpy"
/* In a layout: the offset is in the word at this position of _Py_DebugOffsets, which starts _PyRuntime. */
#define OFFERED_FLAG 0x8000
#define OFFERED_AT(position) (OFFERED_FLAG | (position))

enum {
    WITH_GIL,
    FREE_THREADED,
    FINAL_RELEASE = 0xf,
};

static const struct python_version {
    unsigned major, minor, threading;
    struct python_layout layout;
} versions[] = {
#define PYTHON(major, minor, threading, ...) {major, minor, threading, {__VA_ARGS__}},
#include "runtime/symbols/python_versions.def"
#undef PYTHON
};

struct debug_header {
    char cookie[sizeof DEBUG_COOKIE - 1];
    word version, is_free_threaded;
};

/* The word at a link-time address, or 0. */
static word word_at(const struct elf_file *file, word address) {
    word value = 0;
    const void *bytes = bytes_at(file, address, sizeof value);
    if (bytes)
        memcpy(&value, bytes, sizeof value);
    return value;
}

static word exported_address(const struct elf_file *file, const char *name) {
    GElf_Sym symbol;
    return find_symbol(file->elf, ".dynsym", name, &symbol) ? symbol.st_value : 0;
}

/* Returns the version as PY_VERSION_HEX has it, or 0 if it is older than 3.9. Before 3.11 no variable holds
 * it, so it is told by a function that the version added. */
static word version_of(const struct elf_file *file) {
    word address = exported_address(file, "Py_Version");
    if (address)
        return word_at(file, address);
    word minor = exported_address(file, "Py_NewRef") ? 10 : exported_address(file, "PyCMethod_New") ? 9 : 0;
    return minor ? 3 << 24 | minor << 16 | FINAL_RELEASE << 4 : 0;
}

/* The library reaches its own variable through the global offset table, if a program can take it over. */
static struct exported_variable find_variable(const struct elf_file *file, const char *name) {
    GElf_Sym symbol;
    size_t number = find_symbol(file->elf, ".dynsym", name, &symbol);
    Elf_Data *relocations = elf_section(file->elf, ".rela.dyn", NULL);
    GElf_Rela relocation;
    for (int i = 0; number && gelf_getrela(relocations, i, &relocation); i++)
        if (GELF_R_SYM(relocation.r_info) == number &&
            GELF_R_TYPE(relocation.r_info) == RELOCATION_GLOBAL_DATA)
            return (struct exported_variable){relocation.r_offset, true};
    return (struct exported_variable){number ? symbol.st_value : 0, false};
}

/* Replaces each OFFERED_AT by the interpreter's own value. Returns false if one cannot be an offset. */
static bool take_offered(const struct elf_file *file, word runtime, struct python_layout *layout) {
    uint16_t fields[sizeof *layout / sizeof(uint16_t)];
    memcpy(fields, layout, sizeof fields);
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        word value = fields[i] & OFFERED_FLAG ? word_at(file, runtime + fields[i] - OFFERED_FLAG) : fields[i];
        if (value > UINT16_MAX)
            return false;
        fields[i] = (uint16_t)value;
    }
    memcpy(layout, fields, sizeof fields);
    return true;
}

/* A build with other options, such as --with-trace-refs, has code objects of another size. */
static bool fits_build(const struct elf_file *file, const struct python_layout *layout) {
    word size = word_at(file, exported_address(file, "PyCode_Type") + layout->type_instance_size);
    return size == layout->code_size && (!layout->code_instructions || size == layout->code_instructions);
}

static bool read_python_facts(const struct elf_file *file, struct language_facts *facts, word *loop,
                              const char **problem) {
    struct arena *arena = file->builder->arena;
    if (!exported_address(file, "PyEval_EvalCode"))
        return false;
    word version = version_of(file), runtime = exported_address(file, "_PyRuntime");
    unsigned major = version >> 24 & 0xff, minor = version >> 16 & 0xff;
    struct debug_header header = {0};
    const void *bytes = bytes_at(file, runtime, sizeof header);
    if (bytes && memcmp(bytes, DEBUG_COOKIE, sizeof header.cookie) == 0)
        memcpy(&header, bytes, sizeof header);
    const char *name = version ? arena_printf(arena, "%sPython %u.%u",
                                              header.is_free_threaded ? "free-threaded " : "", major, minor)
                               : "Python before 3.9";

    const struct python_version *known = versions, *last = &versions[COUNT_OF(versions) - 1];
    while (known <= last &&
           (known->major != major || known->minor != minor || known->threading != header.is_free_threaded))
        known++;
    if (known > last) {
        *problem =
            arena_printf(arena, "%s is not supported; tapster knows the structures of Python %u.%u to %u.%u",
                         name, versions->major, versions->minor, last->major, last->minor);
        return true;
    }
    struct python_layout *layout = &facts->python.layout;
    *layout = known->layout;
    if ((version >> 4 & 0xf) != FINAL_RELEASE)
        *problem = arena_printf(arena, "this is a pre-release of %s, whose structures may differ", name);
    else if (!runtime || !take_offered(file, runtime, layout) || !fits_build(file, layout))
        *problem = arena_printf(arena, "this build of %s has other structures than the usual one", name);
    facts->python.runtime = find_variable(file, "_PyRuntime");
    facts->python.code_type = find_variable(file, "PyCode_Type");
    *loop = exported_address(file, "_PyEval_EvalFrameDefault");
    return true;
}

/* Each pair of bytes says how many bytes of code come before the next change of line, and that change. */
static int64_t line_in_3_9(struct bytes lines, int64_t line, word offset) {
    for (const uint8_t *pair = lines.next; lines.end - pair >= 2 && pair[0] <= offset; pair += 2) {
        offset -= pair[0];
        line += (int8_t)pair[1];
    }
    return line;
}

/* Each pair of bytes has the size of a range of code, and the change of line at its start. */
static int64_t line_in_3_10(struct bytes lines, int64_t line, word offset) {
    for (const uint8_t *pair = lines.next; lines.end - pair >= 2; pair += 2) {
        bool has_line = (int8_t)pair[1] != INT8_MIN;
        line += has_line ? (int8_t)pair[1] : 0;
        if (offset < pair[0])
            return has_line ? line : 0;
        offset -= pair[0];
    }
    return 0;
}

/* Six bits to a byte, lowest first. The lowest bit of the result is the sign. */
static int64_t signed_varint(const uint8_t *at, const uint8_t *end) {
    word value = 0;
    for (unsigned shift = 0; at < end && shift < 32; shift += 6) {
        value |= (word)(*at & 0x3f) << shift;
        if (!(*at++ & 0x40))
            break;
    }
    return value & 1 ? -(int64_t)(value >> 1) : (int64_t)(value >> 1);
}

/* Only the first byte of an entry has its top bit set. It holds the entry's form, and how many instructions
 * it covers. */
static int64_t line_in_3_11(struct bytes lines, int64_t line, word index) {
    enum {
        FORM_SAME_LINE = 10, /* the next two forms add one and two lines */
        FORM_WITHOUT_COLUMNS = 13,
        FORM_WITHOUT_LINE = 15,
    };
    for (const uint8_t *entry = lines.next; entry < lines.end; entry++) {
        if (!(*entry & 0x80))
            continue;
        unsigned form = *entry >> 3 & 15, count = (*entry & 7) + 1;
        if (form > FORM_SAME_LINE && form < FORM_WITHOUT_LINE)
            line += form < FORM_WITHOUT_COLUMNS ? form - FORM_SAME_LINE : signed_varint(entry + 1, lines.end);
        if (index < count)
            return form == FORM_WITHOUT_LINE ? 0 : line;
        index -= count;
    }
    return 0;
}

static int64_t find_python_line(const struct code_note *code, struct bytes lines, word position) {
    if (!position)
        return code->first_line;
    if (code->line_format == LINES_OF_PYTHON_3_9)
        return line_in_3_9(lines, code->first_line, position - 1);
    return code->line_format == LINES_OF_PYTHON_3_10
               ? line_in_3_10(lines, code->first_line, 2 * (position - 1))
               : line_in_3_11(lines, code->first_line, position - 1);
}

const struct language_reader python_reader = {
    .name = "Python",
    .short_name = "python",
    .read_facts = read_python_facts,
    .find_line = find_python_line,
};
