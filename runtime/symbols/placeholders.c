/* Replaces the placeholders that handlers put in strings for text that they did not have. A rest represents
 * the frames that end a stack. A late name represents a name from a file that was not read yet. */
#include "runtime/lib/stack_work.h"
#include "runtime/symbols/inside.h"
#include "runtime/symbols/symbols.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define HEX_DIGITS "0123456789abcdef"

/* The first rest in the text, or NULL. */
static const char *find_rest(const char *text, word *rest) {
    for (; (text = strstr(text, "0x")); text++) {
        if (strspn(text + 2, HEX_DIGITS) != REST_TEXT_LENGTH - 2 || text[2] == 'f')
            continue;
        *rest = strtoull(text, NULL, 16);
        if (is_rest(*rest))
            return text;
    }
    return NULL;
}

static void write_with_rests(struct symbols *symbols, FILE *stream, const char *text) {
    word rest;
    for (const char *found; (found = find_rest(text, &rest));) {
        struct whole_stack stack;
        stack.count = 0;
        add_whole(symbols, &stack, rest, 0);
        fwrite(text, 1, found - text, stream);
        for (size_t i = 0; i < stack.count; i++)
            fprintf(stream, "%s0x%" PRIx64, i ? " " : "", stack.items[i].address);
        text = found + REST_TEXT_LENGTH;
        text += !stack.count && *text == ' ';
    }
    fputs(text, stream);
}

static void write_with_names(struct symbols *symbols, FILE *stream, const char *text) {
    for (const char *found; (found = strstr(text, LATE_NAME_OPENING)) && strlen(found) >= HANDLE_LENGTH;) {
        const char *digits = found + strlen(LATE_NAME_OPENING);
        bool is_name = strspn(digits, HEX_DIGITS) == HANDLE_DIGITS;
        fwrite(text, 1, (is_name ? found : digits) - text, stream);
        text = is_name ? found + HANDLE_LENGTH : digits;
        const char *name = is_name ? kept_text(symbols, FRAME(FRAME_TEXT, strtoull(digits, NULL, 16))) : "";
        fputs(name ? name : LOST_FRAME_NAME, stream);
    }
    fputs(text, stream);
}

/* The caller frees the result. */
static char *rewritten(struct symbols *symbols, const char *text,
                       void (*write)(struct symbols *, FILE *, const char *)) {
    char *result = NULL;
    size_t length;
    FILE *stream = open_memstream(&result, &length);
    write(symbols, stream, text);
    fclose(stream);
    return result;
}

char *symbols_completed(void *symbols, const char *bytes, size_t length) {
    if (memchr(bytes, '\0', length))
        return NULL;
    const char *text = strndupa(bytes, length);
    word rest;
    if (!strstr(text, LATE_NAME_OPENING) && !find_rest(text, &rest))
        return NULL;
    char *named = rewritten(symbols, text, write_with_names);
    char *whole = rewritten(symbols, named, write_with_rests);
    free(named);
    return whole;
}

/* Replaces the late names in a key. Lines of frames that no longer fit are cut as the tapsets cut them. */
static void settle_names(struct symbols *symbols, word slot, word key, const char *text) {
    static const char mark[] = CUT_FRAME_NAME "\n";
    char *named = rewritten(symbols, text, write_with_names);
    size_t length = strlen(named);
    if (length > SINK_CAPACITY(key) && named[length - 1] == '\n') {
        char *last = memrchr(named, '\n', SINK_CAPACITY(key) - strlen(mark));
        memcpy(last ? last + 1 : named, mark, sizeof mark);
        count_loss(slot, LOSS_CUT_STRING);
    }
    set_length(key, 0);
    put_native_text(slot, key, named);
    free(named);
}

/* Expands the rests in a key. A stack that is then too long ends in a FRAME_TAIL, the same one that a handler
 * with all the tables would have made. */
static void settle_rests(struct symbols *symbols, word slot, word key, char *text) {
    word rest;
    set_length(key, 0);
    for (char *found; (found = (char *)find_rest(text, &rest));) {
        *found = '\0';
        put_native_text(slot, key, text);
        list_whole(symbols, slot, &rest, 1);
        list_text(slot, key, LIST_SCRATCH, UINT64_MAX);
        text = found + REST_TEXT_LENGTH;
        if (*text == ' ')
            text++;
        else if (length_of(key) && *HEAP(char, text_of(key) + length_of(key) - 1) == ' ')
            set_length(key, length_of(key) - 1);
    }
    put_native_text(slot, key, text);
}

word symbols_settled_key(word key, unsigned column) {
    struct symbols *symbols = open_symbols;
    if (!symbols || !(symbols->needs & NEED_HANDLES) || !length_of(key))
        return key;
    word slot = symbols->program->interpreter_slot;
    word settled = STATE_REF(settled_keys) + column * STRING_SIZE(CONTROL->string_capacity);
    word sink = SINK(settled, CONTROL->string_capacity);
    const struct packed_frames *packed = HEAP(struct packed_frames, key);
    if (!packed->zero) {
        list_whole(symbols, slot, packed->frames, packed->length / sizeof(word) - 1);
        set_length(sink, 0);
        list_text(slot, sink, LIST_SCRATCH, UINT64_MAX);
        return settled;
    }
    char *text = strndupa(HEAP(char, text_of(key)), length_of(key));
    if (strstr(text, LATE_NAME_OPENING)) {
        settle_names(symbols, slot, sink, text);
        text = strndupa(HEAP(char, text_of(sink)), length_of(sink));
        key = settled;
    }
    word rest;
    if (!find_rest(text, &rest))
        return key;
    settle_rests(symbols, slot, sink, text);
    return settled;
}
