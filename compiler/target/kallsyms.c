/* Reads /proc/kallsyms, but only as far as each lookup needs. The kernel formats every line on demand, which
 * takes a twentieth of a second for the whole file. The kernel's text comes first, then its data, then the
 * modules. */
#include "compiler/target/image.h"

#include <stdlib.h>
#include <string.h>

struct kallsyms {
    FILE *stream; /* NULL at its end */
    const char *cut_line;
    size_t cut_size;
    kernel_symbol_list symbols; /* those read so far */
    const char *module;         /* the module of the last symbol read */
    struct dictionary text;     /* kernel_symbol_list by image name */
};

static void close_kallsyms(void *data) {
    struct kallsyms *kallsyms = data;
    if (kallsyms->stream)
        fclose(kallsyms->stream);
    kallsyms->stream = NULL;
}

static struct kallsyms *open_kallsyms(struct target *target) {
    if (!target->kallsyms) {
        target->kallsyms = arena_new(target->arena, struct kallsyms);
        target->kallsyms->stream = fopen("/proc/kallsyms", "re");
        arena_defer(target->arena, close_kallsyms, target->kallsyms);
    }
    return target->kallsyms;
}

/* The value of a lowercase hexadecimal digit. strtoull would take a quarter as long as the kernel's
 * formatting. */
static unsigned digit_value(char digit) {
    return (digit & 15) + 9 * (digit >> 6);
}

/* A line is "ADDRESS LETTER NAME", optionally followed by "\t[MODULE]". The symbol keeps pointing into it. */
static void add_line(struct arena *arena, struct kallsyms *kallsyms, char *line, char *end) {
    enum {
        DIGITS = 16,
        NAME_START = DIGITS + sizeof " T " - 1
    };
    if (end - line <= NAME_START)
        return;
    *end = '\0';
    struct kernel_symbol symbol = {.letter = line[DIGITS + 1], .name = line + NAME_START};
#pragma GCC unroll 16
    for (int i = 0; i < DIGITS; i++)
        symbol.address = symbol.address << 4 | digit_value(line[i]);
    char *tab = end[-1] == ']' ? strchr(line, '\t') : NULL;
    if (tab) {
        *tab = end[-1] = '\0';
        if (!kallsyms->module || strcmp(kallsyms->module, tab + 2) != 0)
            kallsyms->module = tab + 2;
        symbol.module = kallsyms->module;
    }
    vector_push(arena, &kallsyms->symbols, symbol);
}

/* Reads more lines into a new block, after the start of a line that the last block cut. */
static void read_block(struct arena *arena, struct kallsyms *kallsyms) {
    enum {
        BLOCK_SIZE = 1 << 16
    };
    size_t size = kallsyms->cut_size + BLOCK_SIZE;
    char *line = arena_alloc(arena, size);
    if (kallsyms->cut_size)
        memcpy(line, kallsyms->cut_line, kallsyms->cut_size);
    char *end = line + kallsyms->cut_size + fread(line + kallsyms->cut_size, 1, BLOCK_SIZE, kallsyms->stream);
    if (end < line + size)
        close_kallsyms(kallsyms);
    for (char *newline; (newline = memchr(line, '\n', end - line)); line = newline + 1)
        add_line(arena, kallsyms, line, newline);
    kallsyms->cut_line = line;
    kallsyms->cut_size = end - line;
}

/* Returns NULL past the last symbol. The pointer is valid until the next call. */
static const struct kernel_symbol *symbol_at(struct target *target, size_t index) {
    struct kallsyms *kallsyms = open_kallsyms(target);
    while (index >= kallsyms->symbols.count && kallsyms->stream)
        read_block(target->arena, kallsyms);
    return index < kallsyms->symbols.count ? &kallsyms->symbols.items[index] : NULL;
}

uint64_t target_symbol_address(struct target *target, const char *name) {
    const struct kernel_symbol *symbol;
    for (size_t i = 0; (symbol = symbol_at(target, i)); i++)
        if (strcmp(symbol->name, name) == 0)
            return symbol->address;
    return 0;
}

/* The kernel hides all addresses or none. A per-CPU variable may really be at 0, so _stext is tested
 * instead. */
const char *target_why_hidden(struct target *target, const char *name) {
    if (target_symbol_address(target, "_stext") || !target_symbols_named(target, name).count)
        return NULL;
    return arena_printf(target->arena,
                        "the kernel hides the address of '%s': run as root, with the sysctl "
                        "kernel.kptr_restrict below 2",
                        name);
}

kernel_symbol_list target_symbols_named(struct target *target, const char *name) {
    kernel_symbol_list found = {0};
    const struct kernel_symbol *symbol;
    for (size_t i = 0; (symbol = symbol_at(target, i)); i++)
        if (strcmp(symbol->name, name) == 0)
            vector_push(target->arena, &found, *symbol);
    return found;
}

bool is_text_symbol(const struct kernel_symbol *symbol) {
    return symbol->letter == 't' || symbol->letter == 'T' || symbol->letter == 'w' || symbol->letter == 'W';
}

kernel_symbol_list image_text_symbols(struct image *image) {
    struct target *target = image->target;
    struct kallsyms *kallsyms = open_kallsyms(target);
    kernel_symbol_list *text = dictionary_get(&kallsyms->text, image->name);
    if (text)
        return *text;

    text = arena_new(target->arena, kernel_symbol_list);
    dictionary_put(target->arena, &kallsyms->text, image->name, text);
    const struct kernel_symbol *symbol;
    for (size_t i = 0; (symbol = symbol_at(target, i)); i++) {
        /* The kernel's code after _etext ran at boot, and has been freed. */
        if (!image->is_module &&
            (symbol->module || (symbol->name[0] == '_' && strcmp(symbol->name, "_etext") == 0)))
            break;
        if (is_text_symbol(symbol) &&
            (!image->is_module || (symbol->module && strcmp(symbol->module, image->name) == 0)))
            vector_push(target->arena, text, *symbol);
    }
    return *text;
}
