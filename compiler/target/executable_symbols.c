/* The functions that a program's symbols name, and how a script's pattern matches them. */
#include "compiler/target/dwarf.h"
#include "compiler/target/go.h"

#include <fnmatch.h>
#include <libiberty/demangle.h>
#include <stdlib.h>
#include <string.h>

static int compare_symbols(const void *a, const void *b) {
    const struct code_symbol *left = a, *right = b;
    if (left->address != right->address)
        return left->address < right->address ? -1 : 1;
    int order = (int)strspn(left->name, "_") - (int)strspn(right->name, "_");
    if (!order)
        order = right->is_global - left->is_global;
    return order ? order : strcmp(left->name, right->name);
}

static code_symbol_list read_functions(struct image *image) {
    struct arena *arena = image->target->arena;
    Dwfl_Module *module = image->debug_info->module;
    code_symbol_list symbols = {0};
    for (int i = 0, count = dwfl_module_getsymtab(module); i < count; i++) {
        GElf_Sym symbol;
        GElf_Addr address;
        const char *name = dwfl_module_getsym_info(module, i, &symbol, &address, NULL, NULL, NULL);
        int type = name ? GELF_ST_TYPE(symbol.st_info) : STT_NOTYPE;
        if ((type != STT_FUNC && type != STT_GNU_IFUNC) || symbol.st_shndx == SHN_UNDEF || !*name)
            continue;
        const char *version = strchr(name, '@');
        vector_push(arena, &symbols,
                    (struct code_symbol){.name = version ? arena_strndup(arena, name, version - name) : name,
                                         .address = address,
                                         .size = symbol.st_size,
                                         .is_global = GELF_ST_BIND(symbol.st_info) != STB_LOCAL,
                                         .is_indirect = type == STT_GNU_IFUNC});
    }
    if (!elf_section(image->executable->elf, ".symtab", NULL))
        add_go_functions(image, &symbols);
    if (symbols.count)
        qsort(symbols.items, symbols.count, sizeof *symbols.items, compare_symbols);
    return symbols;
}

struct function_symbols {
    code_symbol_list list;
};

code_symbol_list image_functions(struct image *image) {
    if (!image->functions)
        image->functions = arena_new(image->target->arena, struct function_symbols);
    if (!image->functions->list.count)
        image->functions->list = read_functions(image);
    return image->functions->list;
}

const struct code_symbol *function_holding(struct image *image, uint64_t address) {
    code_symbol_list symbols = image_functions(image);
    size_t after = 0;
    for (size_t end = symbols.count; after < end;) {
        size_t middle = after + (end - after) / 2;
        if (symbols.items[middle].address <= address)
            after = middle + 1;
        else
            end = middle;
    }
    const struct code_symbol *found = NULL;
    for (size_t i = after; i-- > 0 && symbols.items[i].address == symbols.items[after - 1].address;) {
        const struct code_symbol *symbol = &symbols.items[i];
        if (address - symbol->address < symbol->size || (!found && address == symbol->address))
            found = symbol;
    }
    return found;
}

const char *symbol_address_expression(struct image *image, const char *name) {
    address_list addresses = find_symbol_addresses(image, name, false);
    return addresses.count == 1 ? address_expression(image, addresses.items[0]) : NULL;
}

bool is_mangled(const char *symbol) {
    return strncmp(symbol, "_Z", 2) == 0 || strncmp(symbol, "_R", 2) == 0;
}

const char *plain_function_name(struct image *image, const char *symbol) {
    struct arena *arena = image->target->arena;
    if (image_is_go(image))
        return symbol;
    size_t length = strcspn(symbol, ".");
    char *demangled = is_mangled(symbol) ? cplus_demangle(symbol, DMGL_AUTO) : NULL;
    const char *name = demangled        ? arena_strdup(arena, demangled)
                       : symbol[length] ? arena_strndup(arena, symbol, length)
                                        : symbol;
    free(demangled);
    return name;
}

/* A name may hold what looks like a pattern: "operator[]", or Go's "main.(*T).f". */
bool function_name_matches(const char *pattern, const char *name) {
    while (strcmp(pattern, name) != 0 && fnmatch(pattern, name, 0) != 0) {
        int depth = 0; /* within a template's arguments */
        for (; *name && (depth || strncmp(name, "::", 2) != 0); name++)
            depth += (*name == '<') - (*name == '>');
        if (!*name)
            return false;
        name += 2;
    }
    return true;
}
