/* Prints frames for print_ubacktrace(), print_usyms() and the like. tapsets/user_symbols.stp gives the same
 * text as strings. */
#include "runtime/symbols/inside.h"
#include "runtime/symbols/symbols.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

struct frame_facts {
    word address, offset_in_module, offset_in_symbol, symbol_size, module_size, line;
    const char *name, *module, *source; /* NULL if unknown */
};

/* A return address gets the name of the call before it, which may be the last instruction of its function. */
static struct frame_facts facts_of(struct symbols *symbols, word address, word file_address, bool is_return,
                                   bool wants_line) {
    word within = file_address - (is_return && FILE_OFFSET_OF(file_address));
    struct row symbol = row_at(symbols, within, TABLE_SYMBOLS);
    return (struct frame_facts){
        .address = address,
        .offset_in_module = FILE_OFFSET_OF(file_address),
        .offset_in_symbol = FILE_OFFSET_OF(file_address) - symbol.key,
        .symbol_size = ROW_NUMBER(symbol.value),
        .module_size = ROW_NUMBER(row_at(symbols, within, TABLE_MODULE).value),
        .line = wants_line ? ROW_NUMBER(row_at(symbols, within, TABLE_LINES).value) : 0,
        .name = text_at(symbols, within, TABLE_SYMBOLS),
        .module = text_at(symbols, within, TABLE_MODULE),
        .source = wants_line ? text_at(symbols, within, TABLE_LINES) : NULL,
    };
}

/* In a pattern, %a is the address, %n the symbol's name, %m the module's path and %b its base name, %f the
 * source file and %l the line. %o and %s are the offset in the symbol and its size; %O and %S are the same
 * for the module. */
static void write_pattern(FILE *stream, const char *pattern, const struct frame_facts *facts) {
    static const char hex_letters[] = "aoOsS";
    const word numbers[] = {facts->address, facts->offset_in_symbol, facts->offset_in_module,
                            facts->symbol_size, facts->module_size};
    for (const char *at = pattern; *at; at++) {
        if (*at != '%')
            fputc_unlocked(*at, stream);
        else if (strchr(hex_letters, *++at))
            fprintf(stream, "0x%" PRIx64, numbers[strchr(hex_letters, *at) - hex_letters]);
        else if (*at == 'l')
            fprintf(stream, "%" PRIu64, facts->line);
        else if (*at == 'b' && facts->module)
            fputs(basename(facts->module), stream);
        else
            fputs(*at == 'm' ? facts->module : *at == 'n' ? facts->name : facts->source, stream);
    }
}

/* Gives each inlined function a line of the usual form, with the frame's address. Each function is at the
 * place where it calls the one before, so this moves the place in `facts` outwards. */
static void write_inlined_calls(struct symbols *symbols, FILE *stream, word within,
                                struct frame_facts *facts) {
    struct inlined_call calls[MOST_INLINED_CALLS];
    for (size_t i = 0, count = inlined_calls_at(symbols, within, true, calls); i < count; i++) {
        struct frame_facts inlined = *facts;
        inlined.name = calls[i].name;
        write_pattern(stream,
                      inlined.source ? " %a : %n" INLINED_NAME_MARK "+%o/%s at %f:%l [%m]\n"
                                     : " %a : %n" INLINED_NAME_MARK "+%o/%s [%m]\n",
                      &inlined);
        facts->source = calls[i].source;
        facts->line = calls[i].line;
    }
}

static void write_user_stack(struct symbols *symbols, FILE *stream, enum frame_style style,
                             const struct whole_stack *stack, bool starts_at_return) {
    /* If the handler did not find every address in its own process, the stack may come from another
     * process. */
    const struct located_frame *frames = stack->items;
    word addresses[COUNT_OF(stack->items)];
    bool is_foreign = false;
    for (size_t i = 0; i < stack->count; i++) {
        addresses[i] = frames[i].address;
        is_foreign |= FRAME_KIND(addresses[i]) == FRAME_USER_ADDRESS && !frames[i].file_address;
    }
    const struct address_space *space = is_foreign ? guess_space(symbols, addresses, stack->count) : NULL;
    for (size_t i = 0; i < stack->count; i++) {
        word file_address = frames[i].file_address && !space ? frames[i].file_address
                                                             : resolve_address(symbols, space, addresses[i]);
        write_user_frame(symbols, stream, style, addresses[i], file_address, i || starts_at_return);
    }
}

void write_user_frame(struct symbols *symbols, FILE *stream, enum frame_style style, word address,
                      word file_address, bool is_return) {
    /* The first pattern whose facts are all known is used. */
    static const struct {
        const char *with_line, *with_name, *with_module, *bare, *cut;
    } styles[STYLE_COUNT] = {
        [STYLE_FULL] = {NULL, " %a : %n+%o/%s [%m]\n", " %a [%m+%O/%S]\n", " %a\n", " " CUT_FRAME_NAME "\n"},
        [STYLE_BRIEF] = {NULL, "%n+%o\n", NULL, "%a\n", CUT_FRAME_NAME "\n"},
        [STYLE_WITH_LINES] = {" %a : %n+%o/%s at %f:%l [%m]\n", " %a : %n+%o/%s [%m]\n", " %a [%m+%O/%S]\n",
                              " %a\n", " " CUT_FRAME_NAME "\n"},
        [STYLE_LISTED] = {NULL, " %a : %n+%o/%s [%m]\n", " %a : %a [%m+%O/%S]\n", " %a : %a\n",
                          " " CUT_FRAME_NAME "\n"},
        [STYLE_SHORT] = {NULL, "%n+%o [%b]\n", "%a [%b+%O]\n", "%a\n", CUT_FRAME_NAME "\n"},
        [STYLE_NAME] = {NULL, "%n", NULL, "%a", CUT_FRAME_NAME},
        [STYLE_DATA] = {NULL, "%n+%o/%s [%m]", "%a [%m+%O/%S]", "%a", CUT_FRAME_NAME},
        [STYLE_MODULE] = {NULL, NULL, "%m", "%a", CUT_FRAME_NAME},
        [STYLE_FILE_AND_LINE] = {"%f:%l", NULL, NULL, "%a", CUT_FRAME_NAME},
        [STYLE_FILE] = {"%f", NULL, NULL, "%a", CUT_FRAME_NAME},
        [STYLE_LINE] = {"%l", NULL, NULL, "%a", CUT_FRAME_NAME},
    };
    if (is_rest(address)) {
        struct whole_stack rest;
        rest.count = 0;
        add_whole(symbols, &rest, address, 0);
        rest.count = style <= STYLE_SHORT ? rest.count : MIN(rest.count, 1);
        write_user_stack(symbols, stream, style, &rest, true);
        return;
    }
    if (write_interpreted_frame(symbols, stream, style, address))
        return;
    __typeof__(*styles) patterns = styles[style];
    struct frame_facts facts = facts_of(symbols, address, file_address, is_return, patterns.with_line);
    if (style == STYLE_WITH_LINES && facts.name)
        write_inlined_calls(symbols, stream, file_address - is_return, &facts);
    write_pattern(stream,
                  address == FRAME_CUT                                  ? patterns.cut
                  : facts.source && (facts.name || !patterns.with_name) ? patterns.with_line
                  : facts.name && patterns.with_name                    ? patterns.with_name
                  : facts.module && patterns.with_module                ? patterns.with_module
                                                                        : patterns.bare,
                  &facts);
}

/* Prints a return address as tapsets/symbols.stp does, with the name of the call before it. */
static void write_kernel_frame(struct symbols *symbols, FILE *stream, word address) {
    if (address == FRAME_CUT) {
        fputs(" " CUT_FRAME_NAME "\n", stream);
        return;
    }
    fprintf(stream, " 0x%" PRIx64 " : ", address);
    const char *text = kernel_symbol_text(symbols, address - 1, true);
    const char *offset = strstr(text, "+0x");
    char *size;
    word within = offset ? strtoull(offset + 1, &size, 16) : 0;
    if (offset)
        fprintf(stream, "%.*s+0x%" PRIx64 "%s%s\n", (int)(offset - text), text, within + 1, size,
                strchr(size, '[') ? "" : " [kernel]");
    else
        fprintf(stream, "0x%" PRIx64 "\n", address);
}

void symbols_print_frames(struct symbols *symbols, FILE *stream, const struct item_header *item) {
    const struct located_frame *frames = (const void *)(item + 1);
    struct whole_stack stack;
    stack.count = 0;
    for (size_t i = 0; i < (item->size - sizeof *item) / sizeof *frames; i++)
        add_whole(symbols, &stack, frames[i].address, frames[i].file_address);
    if (item->id != STYLE_KERNEL)
        return write_user_stack(symbols, stream, item->id % STYLE_COUNT, &stack, false);
    for (size_t i = 0; i < stack.count; i++)
        write_kernel_frame(symbols, stream, stack.items[i].address);
}

static struct frame_facts kernel_facts(struct symbols *symbols, word address, bool is_return) {
    char *text = kernel_symbol_text(symbols, address - is_return, true);
    char *offset = strstr(text, "+0x");
    if (!offset)
        return (struct frame_facts){0};
    *offset = '\0';
    return (struct frame_facts){.name = text, .offset_in_symbol = strtoull(offset + 1, NULL, 16) + is_return};
}

static void write_plain_frame(FILE *stream, word address, struct frame_facts facts, bool is_user,
                              const char *layout) {
    bool is_perf = strcmp(layout, "perf") == 0;
    if (is_perf)
        fprintf(stream, "\t%" PRIx64 " ", address);
    else if (!*layout)
        fputs("        ", stream);
    if (address == FRAME_CUT)
        fputs(CUT_FRAME_NAME, stream);
    else if (strcmp(layout, "raw") == 0)
        fprintf(stream, "%" PRIx64, address);
    else if (facts.name)
        fprintf(stream, "%s+%" PRIu64, facts.name, facts.offset_in_symbol);
    else
        fprintf(stream, "0x%" PRIx64, address);
    if (is_perf && is_user)
        fprintf(stream, " (%s)", facts.module ? facts.module : "[unknown]");
    fputc('\n', stream);
}

void symbols_print_stack(struct symbols *symbols, FILE *stream, const char *addresses, bool is_user,
                         const char *layout) {
    struct whole_stack stack;
    stack.count = 0;
    char *end;
    for (word frame; (frame = strtoull(addresses, &end, 16)); addresses = end)
        add_whole(symbols, &stack, frame, 0);
    word frames[COUNT_OF(stack.items)];
    for (size_t i = 0; i < stack.count; i++)
        frames[i] = stack.items[i].address;
    const struct address_space *space = is_user ? guess_space(symbols, frames, stack.count) : NULL;
    if (stack.count)
        fputc('\n', stream);
    for (size_t i = 0; i < stack.count; i++)
        write_plain_frame(
            stream, frames[i],
            is_user ? facts_of(symbols, frames[i], resolve_address(symbols, space, frames[i]), i, false)
                    : kernel_facts(symbols, frames[i], i),
            is_user, layout);
}
