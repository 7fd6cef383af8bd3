/* Handles: short strings that represent stacks and texts of any length. This file stores what each handle
 * represents, and expands it when it is printed. */
#include "runtime/lib/stack_work.h"
#include "runtime/symbols/inside.h"
#include "runtime/symbols/symbols.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

void take_text_note(struct symbols *symbols, word id, const struct string *text) {
    keep_text(symbols, FRAME(FRAME_TEXT, id), strndupa(text->text, text->length));
}

char *late_text(struct symbols *symbols, const struct late_name *name) {
    char *text = NULL;
    size_t length;
    FILE *stream = open_memstream(&text, &length);
    write_user_frame(symbols, stream, name->style % STYLE_OF_RETURN % STYLE_COUNT, name->address,
                     name->file_address, name->style & STYLE_OF_RETURN);
    fclose(stream);
    return text;
}

void take_late_name(struct symbols *symbols, word id, const struct late_name *name) {
    char *text = late_text(symbols, name);
    keep_text(symbols, FRAME(FRAME_TEXT, id), text);
    free(text);
}

void take_frames_note(struct symbols *symbols, word key, const struct frame_list *list) {
    keep(symbols, key, list->frames, list->count * sizeof(word));
}

static const char *kernel_name(struct symbols *symbols, word address) {
    const char *name = kept_text(symbols, address);
    if (!name) {
        char *text = kernel_symbol_text(symbols, address, false);
        text[strcspn(text, " ")] = '\0';
        name = text;
    }
    return keep_text(symbols, address, name);
}

/* fprintf would cost several times as much as finding the name. */
static void write_line(FILE *stream, const char *name, const char *mark) {
    fputs_unlocked(name, stream);
    if (*mark)
        fputs_unlocked(mark, stream);
    fputc_unlocked('\n', stream);
}

static void write_name_at(struct symbols *symbols, FILE *stream, word file_address) {
    struct inlined_call calls[MOST_INLINED_CALLS];
    for (size_t i = 0, count = inlined_calls_at(symbols, file_address, false, calls); i < count; i++)
        write_line(stream, calls[i].name, INLINED_NAME_MARK);
    const char *name = text_at(symbols, file_address, TABLE_SYMBOLS);
    if (name)
        return write_line(stream, name, "");
    const char *module = text_at(symbols, file_address, TABLE_MODULE);
    fputc_unlocked('[', stream);
    write_line(stream, module ? basename(module) : "unknown", "]");
}

static void write_frame(struct symbols *symbols, FILE *stream, word frame) {
    if (frame == FRAME_CUT) {
        write_line(stream, CUT_FRAME_NAME, "");
    } else if (FRAME_KIND(frame) == FRAME_KERNEL_ADDRESS) {
        write_line(stream, kernel_name(symbols, frame), "_[k]");
    } else if (FRAME_KIND(frame) == FRAME_TEXT) {
        const char *text = kept_text(symbols, frame);
        write_line(stream, text ? text : LOST_FRAME_NAME, "");
    } else if (FRAME_KIND(frame) == FRAME_INTERPRETED) {
        if (!write_interpreted_frame(symbols, stream, STYLE_BRIEF, frame))
            write_line(stream, LOST_FRAME_NAME, "");
    } else if (FRAME_KIND(frame) == FRAME_DEFERRED) {
        struct whole_stack rest;
        rest.count = 0;
        add_whole(symbols, &rest, frame, 0);
        for (size_t i = 0; i < rest.count; i++)
            if (rest.items[i].file_address)
                write_name_at(symbols, stream, rest.items[i].file_address - 1);
            else
                write_frame(symbols, stream, rest.items[i].address);
    } else {
        write_name_at(symbols, stream, frame);
    }
}

/* Returns false if the bytes are not a handle. */
static bool write_handle(struct symbols *symbols, FILE *stream, const char *handle) {
    char digits[HANDLE_DIGITS + 1] = {0};
    memcpy(digits, handle + strlen(HANDLE_OPENING), HANDLE_DIGITS);
    if (strspn(digits, "0123456789abcdef") != HANDLE_DIGITS ||
        memcmp(handle + HANDLE_LENGTH - strlen(HANDLE_CLOSING), HANDLE_CLOSING, strlen(HANDLE_CLOSING)) != 0)
        return false;
    word id = strtoull(digits, NULL, 16);
    const struct kept *list = find_kept(symbols, FRAME(KEPT_LIST, id));
    const char *text = kept_text(symbols, FRAME(FRAME_TEXT, id));
    for (word i = 0; list && i < list->size / sizeof(word); i++)
        write_frame(symbols, stream, list->words[i]);
    if (!list && (text || CONTROL->losses[LOSS_RING_FULL]))
        fputs(text ? text : LOST_FRAME_NAME "\n", stream);
    return list || text || CONTROL->losses[LOSS_RING_FULL];
}

void symbols_expand(struct symbols *symbols, FILE *stream, const char *text, size_t length) {
    const char *end = text + length;
    for (const char *found; (found = memmem(text, end - text, HANDLE_OPENING, strlen(HANDLE_OPENING))) &&
                            end - found >= HANDLE_LENGTH;) {
        fwrite(text, 1, found - text, stream);
        bool is_handle = write_handle(symbols, stream, found);
        if (!is_handle)
            fputc(*found, stream);
        text = found + (is_handle ? HANDLE_LENGTH : 1);
    }
    fwrite(text, 1, end - text, stream);
}

/* Writes the lines from the last to the first, separated by semicolons. */
static void write_folded(FILE *stream, const char *text, size_t length) {
    bool is_first = true;
    for (const char *end = text + length; end > text;) {
        const char *newline = memrchr(text, '\n', end - text);
        const char *start = newline ? newline + 1 : text;
        if (start < end && !is_first)
            fputc_unlocked(';', stream);
        is_first &= start == end;
        for (const char *byte = start; byte < end; byte++)
            fputc_unlocked(*byte == ';' ? ':' : (unsigned char)*byte < ' ' ? '?' : *byte, stream);
        end = newline ? newline : text;
    }
}

/* Undoes write_folded, and indents each line. */
static void write_unfolded(FILE *stream, const char *text, size_t length) {
    for (const char *end = text + length; end > text;) {
        const char *separator = memrchr(text, ';', end - text);
        const char *start = separator ? separator + 1 : text;
        fprintf(stream, "    %.*s\n", (int)(end - start), start);
        end = separator ? separator : text;
    }
}

static void write_html(FILE *stream, const char *text, size_t length) {
    for (const char *byte = text; byte < text + length; byte++)
        if (strchr("<>&\"'{", *byte))
            fprintf(stream, "&#%d;", *byte);
        else
            fputc(*byte, stream);
}

char *symbols_expanded(struct symbols *symbols, const char *text) {
    char *expanded = NULL;
    size_t length;
    FILE *stream = open_memstream(&expanded, &length);
    char *completed = symbols_completed(symbols, text, strlen(text));
    symbols_expand(symbols, stream, completed ? completed : text, strlen(completed ? completed : text));
    fclose(stream);
    free(completed);
    return expanded;
}

/* Expands the text and applies an enum text_change. The caller frees the result. */
static char *changed_text(struct symbols *symbols, const struct string *text, word change) {
    static void (*const writers[CHANGE_COUNT])(FILE *, const char *,
                                               size_t) = {[CHANGE_TO_FOLDED] = write_folded,
                                                          [CHANGE_TO_HTML] = write_html,
                                                          [CHANGE_TO_UNFOLDED] = write_unfolded};
    char *expanded = symbols_expanded(symbols, strndupa(text->text, text->length));
    char *changed = NULL;
    size_t length;
    FILE *stream = open_memstream(&changed, &length);
    writers[change % CHANGE_COUNT](stream, expanded, strlen(expanded));
    fclose(stream);
    free(expanded);
    return changed;
}

void take_change_note(struct symbols *symbols, word id, word change, const struct string *text) {
    char *changed = changed_text(symbols, text, change);
    keep_text(symbols, FRAME(FRAME_TEXT, id), changed);
    free(changed);
}

static word hash_of_text(const char *text, size_t length) {
    word hash = length;
    for (size_t at = 0; at < length; at += sizeof(word)) {
        word bytes = 0;
        memcpy(&bytes, text + at, at_most(length - at, sizeof bytes));
        hash = hash_word(hash, bytes);
    }
    return FRAME_NUMBER(hash);
}

word change_text(word slot, word sink, word text, word change) {
    char *changed = changed_text(open_symbols, HEAP(struct string, text), change);
    word id = hash_of_text(changed, strlen(changed));
    char handle[HANDLE_LENGTH + 1];
    snprintf(handle, sizeof handle, HANDLE_OPENING "%0*" PRIx64 HANDLE_CLOSING, HANDLE_DIGITS, id);
    keep_text(open_symbols, FRAME(FRAME_TEXT, id), changed);
    put_native_text(slot, sink, *changed ? handle : "");
    free(changed);
    return 0;
}

word expand_text(word slot, word sink, word text) {
    char *expanded =
        symbols_expanded(open_symbols, strndupa(HEAP(struct string, text)->text, length_of(text)));
    put_native_text(slot, sink, expanded);
    free(expanded);
    return 0;
}
