/* Recognises Ruby, and finds what runtime/lib/ruby_frames.c needs in a file that has no DWARF and only the
 * symbols that it exports. */
#include "runtime/symbols/function_bounds.h"
#include "runtime/symbols/language_reader.h"

#include <string.h>
#include <sys/param.h>

enum {
    LONGEST_VERSION = 31,
    MOST_THREAD_VARIABLES = 512,
    FEWEST_INSTRUCTIONS = 150, /* Ruby's has 200 and more; the matcher of regular expressions has about 100 */
};

static const struct ruby_version {
    const char *number;
    struct ruby_layout layout;
} versions[] = {
#define RUBY(major, minor, ...) {#major "." #minor, {__VA_ARGS__}},
#include "runtime/symbols/ruby_versions.def"
#undef RUBY
};

/* Finds ruby_global_symbols, which is not exported, by its initial value: an id and two zeroes. Nothing else
 * in .data starts out that way. */
static word find_symbol_table(Elf *elf, word initial_id) {
    const word initial[] = {initial_id, 0, 0};
    GElf_Shdr header;
    const Elf_Data *data = elf_section(elf, ".data", &header);
    word found = 0;
    for (size_t at = 0; data && at + sizeof initial <= data->d_size; at += sizeof(word))
        if (memcmp((const char *)data->d_buf + at, initial, sizeof initial) == 0) {
            if (found)
                return 0;
            found = header.sh_addr + at;
        }
    return found;
}

/* vm_exec_core is not exported either. It jumps through a table with a label for each of Ruby's instructions,
 * so it is the function into which the most constants point. */
static word find_loop(const struct elf_file *file) {
    struct arena *arena = file->builder->arena;
    struct function_index index = index_functions(file->elf);
    uint32_t *counts = arena_array(arena, uint32_t, index.count + 1), most = FEWEST_INSTRUCTIONS;
    struct bytes constants = relocated_section(arena, file->elf, ".data.rel.ro");
    word loop = 0;
    for (word pointer; constants.end - constants.next >= (ptrdiff_t)sizeof pointer;
         constants.next += sizeof pointer) {
        memcpy(&pointer, constants.next, sizeof pointer);
        struct function_bounds function = function_around(&index, pointer);
        if (function.size && pointer != function.start && ++counts[function.number] > most) {
            most = counts[function.number];
            loop = function.start;
        }
    }
    return loop;
}

static bool find_segment(Elf *elf, uint32_t type, GElf_Phdr *segment) {
    for (int i = 0; gelf_getphdr(elf, i, segment); i++)
        if (segment->p_type == type)
            return true;
    return false;
}

/* Any relocation for one of the library's own variables will do. */
static bool find_relocation(Elf_Data *data, size_t context, word context_offset,
                            struct language_facts *facts) {
    GElf_Rela relocation;
    for (int i = 0; gelf_getrela(data, i, &relocation); i++) {
        size_t symbol = GELF_R_SYM(relocation.r_info);
        if (GELF_R_TYPE(relocation.r_info) == RELOCATION_THREAD_LOCAL && (!symbol || symbol == context)) {
            facts->ruby.relocation = relocation.r_offset;
            facts->ruby.relocated_offset = relocation.r_addend + (symbol ? context_offset : 0);
            return true;
        }
    }
    return false;
}

static bool find_thread_variables(Elf *elf, struct language_facts *facts) {
    GElf_Phdr segment;
    GElf_Sym symbol;
    size_t context = find_symbol(elf, ".dynsym", "ruby_current_ec", &symbol);
    if (!find_segment(elf, PT_TLS, &segment))
        return false;
    facts->ruby.first_variable = context ? symbol.st_value : 0;
    facts->ruby.variable_count = context ? 1 : MIN(segment.p_memsz / sizeof(word), MOST_THREAD_VARIABLES);
    /* A program needs no relocation. Descriptors, which arm64 uses, are among those of the PLT. */
    word offset = facts->ruby.first_variable;
    return find_segment(elf, PT_INTERP, &segment) ||
           find_relocation(elf_section(elf, ".rela.dyn", NULL), context, offset, facts) ||
           find_relocation(elf_section(elf, ".rela.plt", NULL), context, offset, facts);
}

/* The names of the libraries that a file needs are among these strings. */
static bool uses_glibc(Elf *elf) {
    const Elf_Data *names = elf_section(elf, ".dynstr", NULL);
    return names && memmem(names->d_buf, names->d_size, "libc.so.6", sizeof "libc.so.6");
}

static bool read_ruby_facts(const struct elf_file *file, struct language_facts *facts, word *loop,
                            const char **problem) {
    struct arena *arena = file->builder->arena;
    GElf_Sym symbol;
    if (!find_symbol(file->elf, ".dynsym", "ruby_version", &symbol))
        return false;
    size_t size = MIN(symbol.st_size, LONGEST_VERSION);
    const char *text = bytes_at(file, symbol.st_value, size);
    if (!text) /* a program that uses the library's variable */
        return false;
    const char *version = arena_strndup(arena, text, strnlen(text, size));

    const struct ruby_version *known = versions, *last = &versions[COUNT_OF(versions) - 1];
    while (known <= last &&
           strncmp(version, arena_printf(arena, "%s.", known->number), strlen(known->number) + 1) != 0)
        known++;
    if (known > last) {
        *problem =
            arena_printf(arena, "Ruby %s is not supported; tapster knows the structures of Ruby %s to %s",
                         version, versions->number, last->number);
    } else if (!uses_glibc(file->elf)) {
        *problem =
            arena_printf(arena, "this build of Ruby %s is not supported, as it does not use glibc", version);
    } else if (!find_thread_variables(file->elf, facts)) {
        *problem =
            arena_printf(arena, "this build of Ruby %s keeps its current thread in an unusual way", version);
    } else {
        facts->ruby.layout = known->layout;
        facts->ruby.symbols = find_symbol_table(file->elf, known->layout.initial_id);
        *loop = find_loop(file);
    }
    return true;
}

const struct language_reader ruby_reader = {
    .name = "Ruby",
    .short_name = "ruby",
    .read_facts = read_ruby_facts,
};
