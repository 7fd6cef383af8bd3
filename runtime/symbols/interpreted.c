/* Keeps what handlers send of the code of Python and Ruby, and names their frames from it
 * (compiler/abi/languages.h). */
#include "runtime/lib/stack_work.h"
#include "runtime/symbols/inside.h"
#include "runtime/symbols/languages.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>
#include <unistr.h>

/* What is kept under a CODE_KEY. */
struct kept_code {
    word known_line_bytes;
    struct code_note note;
    uint8_t bytes[]; /* as in the note, with room for the whole line table */
};

static size_t padded(size_t size) {
    return words_of(size) * sizeof(word);
}

static size_t lines_offset(const struct code_note *note) {
    return padded(note->name.size) + padded(note->file.size);
}

static struct kept_code *find_code(struct symbols *symbols, word id) {
    struct kept *kept = find_kept(symbols, CODE_KEY(id));
    return kept ? (struct kept_code *)kept->words : NULL;
}

void take_code_note(struct symbols *symbols, word id, const struct code_note *note) {
    struct kept *kept = find_kept(symbols, CODE_KEY(id));
    if (kept) {
        kept->generation = symbols->generation;
        return;
    }
    kept =
        resize_kept(symbols, CODE_KEY(id), sizeof(struct kept_code) + lines_offset(note) + note->line_bytes);
    struct kept_code *code = (struct kept_code *)kept->words;
    code->known_line_bytes = MIN(note->line_bytes, FIRST_LINE_BYTES);
    code->note = *note;
    memcpy(code->bytes, note + 1, lines_offset(note) + code->known_line_bytes);
}

/* Several handlers may send the same pieces at once, but each sends them in order. */
void take_lines_note(struct symbols *symbols, word id, const struct lines_note *note) {
    struct kept_code *code = find_code(symbols, id);
    if (!code || note->offset != code->known_line_bytes || note->offset + note->size > code->note.line_bytes)
        return;
    memcpy(code->bytes + lines_offset(&code->note) + note->offset, note->bytes, note->size);
    code->known_line_bytes += note->size;
}

static void write_code_point(FILE *stream, uint32_t point) {
    /* Python keeps the bytes of a file name that are not UTF-8 as these surrogates. */
    if (point >= 0xdc80 && point <= 0xdcff)
        return (void)fputc((uint8_t)point, stream);
    uint8_t encoded[4];
    int length = u8_uctomb(encoded, point, sizeof encoded);
    if (length > 0)
        fwrite(encoded, 1, (size_t)length, stream);
    else
        fputc('?', stream);
}

/* Writes the text as UTF-8, with a question mark for each control character. */
static void write_text(FILE *stream, struct code_text text, const uint8_t *bytes) {
    size_t width = text.width == sizeof(uint16_t) || text.width == sizeof(uint32_t) ? text.width : 1;
    for (size_t at = 0; at + width <= text.size; at += width) {
        uint32_t point = 0;
        memcpy(&point, bytes + at, width);
        if (point < ' ' || point == 0x7f || (text.width && point >= 0x80 && point < 0xa0))
            fputc('?', stream);
        else if (text.width)
            write_code_point(stream, point);
        else
            fputc((int)point, stream);
    }
}

/* Returns 0 if the line is not known. */
static int64_t line_at(const struct kept_code *code, word position) {
    const struct language_reader *reader = language_readers[code->note.language];
    const uint8_t *lines = code->bytes + lines_offset(&code->note);
    if (position == UNKNOWN_POSITION || code->known_line_bytes < code->note.line_bytes)
        return 0;
    return reader->find_line
               ? reader->find_line(&code->note, (struct bytes){lines, lines + code->known_line_bytes},
                                   position)
               : (int64_t)position;
}

/* In a pattern, %a is the frame's number, %n its function, %f its file, %l its line and %m its language. %p
 * is the file with the line, if that is known. */
static void write_code_pattern(FILE *stream, const char *pattern, word frame, const struct kept_code *code) {
    int64_t line = line_at(code, frame & POSITION_MASK);
    for (const char *at = pattern; *at; at++) {
        if (*at != '%')
            fputc(*at, stream);
        else if (*++at == 'a' || (*at == 'l' && line <= 0))
            fprintf(stream, "0x%" PRIx64, frame);
        else if (*at == 'm')
            fputs(language_readers[code->note.language]->short_name, stream);
        else if (*at == 'n' && !code->note.name.size && !code->note.file.size)
            fputs(C_FUNCTION_NAME, stream);
        else if (*at == 'n')
            write_text(stream, code->note.name, code->bytes);
        else if (*at == 'l')
            fprintf(stream, "%" PRId64, line);
        else
            write_text(stream, code->note.file, code->bytes + padded(code->note.name.size));
        if (at > pattern && at[-1] == '%' && *at == 'p' && line > 0)
            fprintf(stream, ":%" PRId64, line);
    }
}

bool write_interpreted_frame(struct symbols *symbols, FILE *stream, enum frame_style style, word frame) {
#define LISTED \
    { " %a : %n at %p [%m]\n", " %a : %n [%m]\n" }
    static const struct {
        const char *with_file, *without_file;
    } styles[STYLE_COUNT] = {
        [STYLE_FULL] = LISTED,
        [STYLE_WITH_LINES] = LISTED,
        [STYLE_LISTED] = LISTED,
        [STYLE_BRIEF] = {"%n (%p)\n", "%n\n"},
        [STYLE_SHORT] = {"%n (%p) [%m]\n", "%n [%m]\n"},
        [STYLE_NAME] = {"%n", "%n"},
        [STYLE_DATA] = {"%n at %p [%m]", "%n [%m]"},
        [STYLE_MODULE] = {"%m", "%m"},
        [STYLE_FILE_AND_LINE] = {"%p", "%a"},
        [STYLE_FILE] = {"%f", "%a"},
        [STYLE_LINE] = {"%l", "%a"},
    };
#undef LISTED
    const struct kept_code *code = FRAME_KIND(frame) == FRAME_INTERPRETED ? find_code(symbols, frame) : NULL;
    if (code)
        write_code_pattern(
            stream, code->note.file.size ? styles[style].with_file : styles[style].without_file, frame, code);
    return code;
}

/* As runtime/lib/weave.c does for the frames that a handler has unwound itself. */
void take_woven_note(struct symbols *symbols, word id, const struct woven_note *note) {
    const struct kept *kept = find_kept(symbols, FRAME(FRAME_DEFERRED, id));
    if (!kept)
        return;
    const struct located_frame *native = (const void *)kept->words,
                               *end = native + kept->size / sizeof *native;
    bool is_native_cut = native < end && end[-1].address == FRAME_CUT;
    bool is_walk_cut = note->count && note->frames[note->count - 1] == FRAME_CUT;
    const word *walked = note->frames, *walk_end = walked + note->count - is_walk_cut;
    end -= is_native_cut;

    struct arena scratch = {0};
    struct located_frame *woven = arena_array(&scratch, struct located_frame, end - native + note->count + 1);
    size_t count = 0;
    for (bool is_due = false; native < end || walked < walk_end;) {
        if (walked < walk_end && (is_due || native == end)) {
            is_due = !(*walked & ENDS_CALL);
            woven[count].address = *walked++ & ~ENDS_CALL;
            count += woven[count].address != 0;
        } else {
            is_due = is_in_loop(&note->loop, native->address);
            woven[count++] = *native++;
        }
    }
    if (is_native_cut || is_walk_cut)
        woven[count++] = (struct located_frame){FRAME_CUT, 0};
    memcpy(resize_kept(symbols, FRAME(FRAME_DEFERRED, id), count * sizeof *woven)->words, woven,
           count * sizeof *woven);
    arena_free(&scratch);
}

void warn_of_unknown_language(struct symbols *symbols, word file_address) {
    struct known_file *file = symbols->files[FILE_NUMBER_OF(file_address)];
    const char *problem = text_at(symbols, file_address, TABLE_LANGUAGE);
    if (!problem || !*problem || file->has_warned)
        return;
    file->has_warned = true;
    report_warning(symbols->diagnostics, (struct location){0}, "stacks in %s have only native frames: %s",
                   text_at(symbols, file_address, TABLE_MODULE), problem);
}

bool runs_interpreted_code(struct symbols *symbols, word file_address) {
    struct row row = row_at(symbols, file_address, TABLE_LANGUAGE);
    if (!row.value)
        return false;
    warn_of_unknown_language(symbols, file_address);
    const struct language_facts *facts =
        (const void *)(text_at(symbols, file_address, TABLE_LANGUAGE) - ROW_TEXT(row.value));
    return is_in_loop(&facts->loop, linked_address(file_address, row.key, row.value));
}
