/* Reads /proc/kallsyms, but only as far as each lookup needs. The kernel formats every line on demand, which
 * takes a twentieth of a second for the whole file. The kernel's text comes first, then its data, then the
 * modules. */
#include "compiler/target/image.h"

#include <stdlib.h>
#include <string.h>

struct kallsyms {
    FILE *stream; /* NULL at its end */
    char *line;
    size_t line_size;
    kernel_symbol_list symbols; /* those read so far */
    const char *module;         /* the module of the last symbol read */
    struct dictionary text;     /* kernel_symbol_list by image name */
};

static void close_kallsyms(void *data) {
    struct kallsyms *kallsyms = data;
    if (kallsyms->stream)
        fclose(kallsyms->stream);
    kallsyms->stream = NULL;
    free(kallsyms->line);
    kallsyms->line = NULL;
}

static struct kallsyms *open_kallsyms(struct target *target) {
    if (!target->kallsyms) {
        enum {
            BUFFER_SIZE = 1 << 16
        };
        target->kallsyms = arena_new(target->arena, struct kallsyms);
        target->kallsyms->stream = fopen("/proc/kallsyms", "re");
        if (target->kallsyms->stream)
            setvbuf(target->kallsyms->stream, arena_alloc(target->arena, BUFFER_SIZE), _IOFBF, BUFFER_SIZE);
        arena_defer(target->arena, close_kallsyms, target->kallsyms);
    }
    return target->kallsyms;
}

/* A line is "ADDRESS LETTER NAME", optionally followed by "\t[MODULE]". */
static void add_line(struct arena *arena, struct kallsyms *kallsyms, char *line) {
    char *rest;
    struct kernel_symbol symbol = {.address = strtoull(line, &rest, 16)};
    if (rest[0] != ' ' || !rest[1] || rest[2] != ' ')
        return;
    symbol.letter = rest[1];
    rest += 3;
    size_t length = strcspn(rest, "\t\n");
    symbol.name = arena_strndup(arena, rest, length);
    if (rest[length] == '\t') {
        char *module = rest + length + 2;
        module[strcspn(module, "]")] = '\0';
        if (!kallsyms->module || strcmp(kallsyms->module, module) != 0)
            kallsyms->module = arena_strdup(arena, module);
        symbol.module = kallsyms->module;
    }
    vector_push(arena, &kallsyms->symbols, symbol);
}

/* Returns NULL past the last symbol. The pointer is valid until the next call. */
static const struct kernel_symbol *symbol_at(struct target *target, size_t index) {
    struct kallsyms *kallsyms = open_kallsyms(target);
    while (index >= kallsyms->symbols.count && kallsyms->stream) {
        if (getline(&kallsyms->line, &kallsyms->line_size, kallsyms->stream) > 0)
            add_line(target->arena, kallsyms, kallsyms->line);
        else
            close_kallsyms(kallsyms);
    }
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
        if (!image->is_module && (symbol->module || strcmp(symbol->name, "_etext") == 0))
            break;
        if (strchr("tTwW", symbol->letter) &&
            (!image->is_module || (symbol->module && strcmp(symbol->module, image->name) == 0)))
            vector_push(target->arena, text, *symbol);
    }
    return *text;
}
