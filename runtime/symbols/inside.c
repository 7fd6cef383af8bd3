/* The lowest layer of this folder: it calls the kernel's routines, and writes text into the heap. */
#include "runtime/symbols/inside.h"

#include "runtime/lib/notes.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <string.h>

struct symbols *open_symbols;

void spell_mapping_path(char path[MAPPING_PATH_BYTES], word pid, word start, word end) {
    snprintf(path, MAPPING_PATH_BYTES, "/proc/%" PRIu64 "/map_files/%" PRIx64 "-%" PRIx64, pid, start, end);
}

bool is_alive(word pid) {
    return pid && (kill((pid_t)pid, 0) == 0 || errno == EPERM);
}

void warn_once(struct symbols *symbols, enum warning warning, const char *format, ...) {
    if (symbols->warnings & 1U << warning)
        return;
    symbols->warnings |= 1U << warning;
    va_list arguments;
    va_start(arguments, format);
    report_warning(symbols->diagnostics, (struct location){0}, "%s",
                   arena_vprintf(symbols->arena, format, arguments));
    va_end(arguments);
}

word call_kernel(struct symbols *symbols, enum routine_id routine, word first, word second, word third) {
    return symbols->kernel.call(symbols->kernel.data, routine,
                                (word[5]){symbols->program->interpreter_slot, first, second, third});
}

char *kernel_symbol_text(struct symbols *symbols, word address, bool with_offset) {
    word found = STATE_REF(kernel_name);
    set_length(found, 0);
    call_kernel(symbols, ROUTINE_symbol_text, SINK(found, MOST_NAME_BYTES - 1), address, with_offset);
    return HEAP(struct string, found)->text;
}

word put_native_text(word slot, word sink, const char *text) {
    size_t length = strnlen(text, room_in(sink));
    memcpy(HEAP(char, text_of(sink) + length_of(sink)), text, length);
    set_length(sink, length_of(sink) + length);
    return count_if_cut(slot, text[length]);
}
