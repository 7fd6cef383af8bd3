#include "runtime/symbols/symbols.h"

#include "runtime/kernel/clock.h"
#include "runtime/lib/stack_work.h"
#include "runtime/symbols/inside.h"

#include <inttypes.h>
#include <libelf.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>

enum {
    LARGE_BLOCK_BYTES = 128 * 1024
};

struct symbols *symbols_open(struct arena *arena, struct diagnostics *diagnostics,
                             const struct program *program, struct kernel_caller kernel,
                             const struct options *options, int pages_fd) {
    struct symbols *symbols = open_symbols = arena_new(arena, struct symbols);
    symbols->arena = arena;
    symbols->program = program;
    symbols->diagnostics = diagnostics;
    symbols->kernel = kernel;
    symbols->needs = program->stack_needs;
    symbols->pages.fd = pages_fd;
    symbols->generation = 1;
    symbols->jit.start_ns = clock_ns(CLOCK_MONOTONIC);
    symbols->jit.start_time_ns = clock_ns(CLOCK_REALTIME);
    symbols->collection_due_ns = clock_ns(CLOCK_MONOTONIC) + LONGEST_GENERATION_NS;
    if (symbols->needs & NEED_USER_FILES) {
        /* Left to itself, glibc raises this, and the scratch memory for each new file fragments its heap. */
        mallopt(M_MMAP_THRESHOLD, LARGE_BLOCK_BYTES);
        elf_version(EV_CURRENT);
        add_vdso(symbols);
        preload_files(symbols, options);
    }
    return symbols;
}

void symbols_close(struct symbols *symbols) {
    if (!symbols)
        return;
    for (word number = 0; number < MOST_USER_FILES; number++)
        free_file(symbols, number);
    stop_watching_mappings(symbols);
    word_map_free(&symbols->kept);
    word_map_free(&symbols->spaces);
    free(symbols->mappings);
    open_symbols = NULL;
}

void symbols_take_note(struct symbols *symbols, const struct item_header *note) {
    const word *subject = (const word *)(note + 1);
    const void *body = subject + 1;
    switch ((enum note_kind)note->id) {
    case NOTE_MAPPING:
        take_mapping_note(symbols, *subject, body);
        break;
    case NOTE_TEXT:
        take_text_note(symbols, *subject, body);
        break;
    case NOTE_FRAMES:
    case NOTE_TAIL:
        take_frames_note(symbols, FRAME(note->id == NOTE_TAIL ? FRAME_TAIL : KEPT_LIST, *subject), body);
        break;
    case NOTE_LATE_NAME:
        take_late_name(symbols, *subject, body);
        break;
    case NOTE_CHANGE:
        take_change_note(symbols, *subject, subject[1], (const struct string *)&subject[2]);
        break;
    case NOTE_CODE:
        take_code_note(symbols, *subject, body);
        break;
    case NOTE_LINES:
        take_lines_note(symbols, *subject, body);
        break;
    case NOTE_WOVEN:
        take_woven_note(symbols, *subject, body);
        break;
    case NOTE_UNKNOWN_LANGUAGE:
        warn_of_unknown_language(symbols, subject[1]);
        break;
    case NOTE_STACK_PIECE:
        take_stack_piece(symbols, *subject, body, note->size - sizeof *note - sizeof *subject);
        break;
    case NOTE_SNAPSHOT:
        take_snapshot(symbols, *subject, body);
        break;
    case NOTE_JIT_CODE:
    case NOTE_JAVA_METHOD:
        take_jit_note(symbols, note->id, *subject, body);
        break;
    }
}

static void explain_file(FILE *stream, const char *path, const char *why) {
    fputs("tapster: no symbols: ", stream);
    print_visibly(stream, path, strlen(path));
    fprintf(stream, " %s\n", why);
}

bool symbols_found_no_ruby(const struct symbols *symbols) {
    return symbols && symbols->needs & NEED_RUBY && !STACK_STATE->has_met_ruby;
}

void symbols_explain(struct symbols *symbols, FILE *stream) {
    word stacks = 0, unmapped_stacks = 0;
    for (word index = 0; index <= CONTROL->slot_count; index++) {
        const struct stack_work *work = stack_work(CONTROL->slots + index * CONTROL->slot_size);
        stacks += work->user_stacks;
        unmapped_stacks += work->unmapped_stacks;
    }
    if (symbols->needs & NEED_UNWIND_TABLES && !stacks)
        fputs("tapster: no samples: no handler took the stack of a user process\n", stream);
    else if (symbols->needs & NEED_UNWIND_TABLES)
        fprintf(stream, "tapster: took %" PRIu64 " user stacks\n", stacks);
    if (unmapped_stacks)
        fprintf(stream, "tapster: no mapping: %" PRIu64 " stacks began in code that is in no file\n",
                unmapped_stacks);
    explain_generated_code(symbols, stream);

    for (word number = 0; number < MOST_USER_FILES; number++) {
        const struct known_file *file = symbols->files[number];
        if (!file || !file->was_met || number == VDSO_FILE)
            continue;
        const char *path = text_at(symbols, FILE_ADDRESS(number, 0), TABLE_MODULE);
        if (!file->is_available)
            explain_file(stream, path, "was gone before it could be opened");
        else if (file->is_read[TABLE_SYMBOLS] && !file->tables[TABLE_SYMBOLS].is_complete)
            explain_file(stream, path,
                         file->tables[TABLE_SYMBOLS].count ? "has only those that it exports" : "has none");
    }
}
