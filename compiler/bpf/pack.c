/* A build tool: turns the objects that clang makes of runtime/lib into the tables of packed.h.
 *
 * Usage: pack OBJECT... > packed.c
 *
 * It cuts each object into functions and applies the relocations, so that tapster itself reads no ELF to link
 * a program. It also checks that the C code follows the rules in runtime/lib/lib.h. */
#include "compiler/abi/routine.h"
#include "compiler/base/vector.h"
#include "compiler/bpf/instruction.h"

#include <bpf/btf.h>
#include <err.h>
#include <fcntl.h>
#include <gelf.h>
#include <stdio.h>
#include <string.h>

struct object {
    const char *path;
    Elf *elf;
    struct btf *btf;
    size_t code_section, name_section, symbol_count, relocation_count;
    struct bpf_insn *code;
    const Elf64_Sym *symbols;
    const Elf64_Rel *relocations;
};

struct function {
    const char *name;
    const struct object *object; /* NULL for a routine that no object defines */
    size_t start, length;        /* in the object's instructions */
    unsigned arity;
    bool is_global;
};

struct library {
    struct arena arena;
    VECTOR(struct function) functions;
};

static const struct {
    const char *name;
    int pseudo_source;
    enum map_index map;
} map_symbols[] = {
    {"heap_base", BPF_PSEUDO_MAP_IDX_VALUE, MAP_HEAP},
    {"ring_map", BPF_PSEUDO_MAP_IDX, MAP_RING},
    {"segments_map", BPF_PSEUDO_MAP_IDX, MAP_SEGMENTS},
    {"bell_map", BPF_PSEUDO_MAP_IDX, MAP_BELL},
    {"pages_map", BPF_PSEUDO_MAP_IDX, MAP_PAGES},
    {"counters_map", BPF_PSEUDO_MAP_IDX, MAP_COUNTERS},
    {"thread_counts_map", BPF_PSEUDO_MAP_IDX, MAP_THREAD_COUNTS},
    {"kernel_formats", BPF_PSEUDO_MAP_IDX_VALUE, MAP_FORMATS},
};

static struct object *read_object(struct arena *arena, const char *path) {
    struct object *object = arena_new(arena, struct object);
    object->path = path;
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        err(1, "%s", path);
    size_t section_names;
    object->elf = elf_begin(fd, ELF_C_READ, NULL);
    if (elf_getshdrstrndx(object->elf, &section_names))
        errx(1, "%s: %s", path, elf_errmsg(-1));
    object->btf = btf__parse_elf(path, NULL);

    for (Elf_Scn *section = NULL; (section = elf_nextscn(object->elf, section));) {
        const Elf64_Shdr *header = elf64_getshdr(section);
        const char *name = elf_strptr(object->elf, section_names, header->sh_name);
        if (!header->sh_size)
            continue;
        void *bytes = elf_getdata(section, NULL)->d_buf;
        if (!strcmp(name, ".text")) {
            object->code_section = elf_ndxscn(section);
            object->code = arena_copy(arena, bytes, header->sh_size);
        } else if (!strcmp(name, ".rel.text")) {
            object->relocations = bytes;
            object->relocation_count = header->sh_size / sizeof(Elf64_Rel);
        } else if (header->sh_type == SHT_SYMTAB) {
            object->symbols = bytes;
            object->symbol_count = header->sh_size / sizeof(Elf64_Sym);
            object->name_section = header->sh_link;
        }
    }
    return object;
}

static const char *symbol_name(const struct object *object, const Elf64_Sym *symbol) {
    return elf_strptr(object->elf, object->name_section, symbol->st_name);
}

static unsigned global_arity(const struct object *object, const char *name) {
    int id = object->btf ? btf__find_by_name_kind(object->btf, name, BTF_KIND_FUNC) : -1;
    if (id < 0)
        errx(1, "%s: no BTF describes %s", object->path, name);
    const struct btf_type *prototype = btf__type_by_id(object->btf, btf__type_by_id(object->btf, id)->type);
    bool takes_words = prototype->type != 0;
    for (unsigned index = 0; index < btf_vlen(prototype); index++) {
        int type = btf__resolve_type(object->btf, btf_params(prototype)[index].type);
        takes_words &= type > 0 && !btf_is_ptr(btf__type_by_id(object->btf, type));
    }
    if (!takes_words)
        errx(1, "%s: %s is not static, so it must take no pointers and return a value", object->path, name);
    return btf_vlen(prototype);
}

static struct function *find_global(const struct library *library, const char *name) {
    vector_each (function, &library->functions)
        if (function->is_global && !strcmp(function->name, name))
            return function;
    return NULL;
}

static void add_functions(struct library *library, const struct object *object) {
    for (size_t index = 0; index < object->symbol_count; index++) {
        const Elf64_Sym *symbol = &object->symbols[index];
        if (ELF64_ST_TYPE(symbol->st_info) != STT_FUNC || symbol->st_shndx != object->code_section)
            continue;
        struct function function = {
            .name = symbol_name(object, symbol),
            .object = object,
            .start = symbol->st_value / sizeof(struct bpf_insn),
            .length = symbol->st_size / sizeof(struct bpf_insn),
            .is_global = ELF64_ST_BIND(symbol->st_info) != STB_LOCAL,
        };
        if (function.is_global)
            function.arity = global_arity(object, function.name);

        struct function *known = function.is_global ? find_global(library, function.name) : NULL;
        if (!known)
            vector_push(&library->arena, &library->functions, function);
        else if (known->object)
            errx(1, "%s: %s is also defined in %s", object->path, function.name, known->object->path);
        else
            *known = function;
    }
}

static int32_t function_at(const struct library *library, const struct object *object, size_t start) {
    vector_each (function, &library->functions)
        if (function->object == object && function->start == start)
            return (int32_t)(function - library->functions.items);
    errx(1, "%s: no function starts at instruction %zu", object->path, start);
}

static const Elf64_Sym *symbol_for_instruction(const struct object *object, size_t at) {
    for (size_t index = 0; index < object->relocation_count; index++)
        if (object->relocations[index].r_offset == at * sizeof(struct bpf_insn))
            return &object->symbols[ELF64_R_SYM(object->relocations[index].r_info)];
    return NULL;
}

static bool relocate_map(struct bpf_insn *instruction, const char *name) {
    for (size_t index = 0; index < COUNT_OF(map_symbols); index++) {
        if (strcmp(name, map_symbols[index].name) != 0)
            continue;
        instruction[1].imm = instruction[0].imm;
        instruction[0].imm = map_symbols[index].map;
        instruction[0].src_reg = map_symbols[index].pseudo_source;
        return true;
    }
    return false;
}

static void relocate(const struct library *library, const struct function *function, size_t at) {
    const struct object *object = function->object;
    struct bpf_insn *instruction = &object->code[at];
    const Elf64_Sym *symbol = symbol_for_instruction(object, at);
    if (!symbol) {
        if (insn_names_function(*instruction))
            instruction->imm = function_at(library, object, at + 1 + instruction->imm);
        return;
    }

    const char *name = symbol_name(object, symbol);
    bool is_wide = insn_is_wide(*instruction);
    if (symbol->st_shndx == object->code_section) {
        /* An address's addend is in bytes; a call's counts instructions from the next one. */
        long addend = is_wide ? instruction->imm / (long)sizeof *instruction : instruction->imm + 1;
        instruction->imm = function_at(library, object, symbol->st_value / sizeof *instruction + addend);
        instruction->src_reg = is_wide ? BPF_PSEUDO_FUNC : BPF_PSEUDO_CALL;
    } else if (is_wide) {
        if (!relocate_map(instruction, name))
            errx(1, "%s: %s uses data outside the heap %s", object->path, function->name, name);
    } else {
        const struct function *callee = find_global(library, name);
        if (!callee)
            errx(1, "%s: %s calls %s, which has no BPF form", object->path, function->name, name);
        instruction->imm = (int32_t)(callee - library->functions.items);
    }
}

static void print_tables(const struct library *library) {
    puts("/* Written by compiler/bpf/pack.c from runtime/lib. */\n"
         "#include \"compiler/bpf/packed.h\"\n\n"
         "const struct bpf_insn packed_instructions[] = {");
    vector_each (function, &library->functions) {
        printf("    /* %s */\n", function->name);
        for (size_t index = 0; index < function->length; index++) {
            const struct bpf_insn *instruction = &function->object->code[function->start + index];
            printf("    {%#x, %d, %d, %d, %d},\n", instruction->code, instruction->dst_reg,
                   instruction->src_reg, instruction->off, instruction->imm);
        }
    }

    puts("};\n\nconst struct packed_function packed_functions[] = {");
    size_t start = 0;
    vector_each (function, &library->functions) {
        printf("    {\"%s\", %zu, %zu, %u, %d},\n", function->name, start, function->length, function->arity,
               function->is_global);
        start += function->length;
    }
    printf("};\n\nconst unsigned packed_function_count = %zu;\n", library->functions.count);
}

int main(int argc, char **argv) {
    static struct library library;
    elf_version(EV_CURRENT);
    for (int id = 0; id < ROUTINE_COUNT; id++)
        vector_push(&library.arena, &library.functions,
                    (struct function){.name = routines[id].name, .is_global = true});
    for (int index = 1; index < argc; index++)
        add_functions(&library, read_object(&library.arena, argv[index]));

    vector_each (function, &library.functions)
        for (size_t index = 0; index < function->length; index++)
            relocate(&library, function, function->start + index);
    print_tables(&library);
    if (fflush(stdout) || ferror(stdout))
        err(1, "standard output");
    return 0;
}
