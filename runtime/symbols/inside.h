/* What the files of this directory share. */
#pragma once

#include "compiler/base/dictionary.h"
#include "runtime/symbols/rows.h"
#include "runtime/symbols/symbols.h"

#include <sys/stat.h>

typedef VECTOR(word) frame_vector;

struct known_file {
    const char *path; /* as the first process that mapped it saw it */
    int fd;           /* -1 until it is opened, and for the vDSO */
    struct stat status;
    bool is_available;
    bool was_met; /* by a handler */
    bool is_read[FILE_TABLE_COUNT];
    struct rows tables[FILE_TABLE_COUNT];
};

/* What one process ran from one execve to the next. */
struct address_space {
    word pid;
    VECTOR(struct user_mapping) mappings;
};

struct indexed_mapping {
    struct user_mapping mapping;
    const struct address_space *space;
    word highest_end; /* of this and those that start before it */
};

struct symbols {
    struct arena *arena;
    const struct interpreter *interpreter;
    unsigned needs;
    struct page_store pages;
    struct known_file *files[MOST_USER_FILES];

    struct dictionary spaces;
    VECTOR(struct indexed_mapping) mappings; /* of all of them */
    size_t sorted_count, shared_count;
    struct page_range shared_pages;
    const struct address_space *chosen_space; /* by list_settle, for the running handler */

    struct dictionary kept; /* by frame: a text, a list of frames, or the pieces of a snapshot */
    struct dictionary kernel_names;
};

extern struct symbols *open_symbols;

/* symbols.c */
word call_kernel(struct symbols *symbols, enum routine_id routine, word first, word second, word third);
void *find_by_word(const struct dictionary *dictionary, word key);
void keep_by_word(struct symbols *symbols, struct dictionary *dictionary, word key, void *value);

/* files.c */
/* Opens a file that is not known by its number yet, and returns that; or 0. */
word adopt_file(struct symbols *symbols, const char *path, const char *shown_path);
/* Looks for the file of a mapping, unless it is open. */
void seek_file(struct symbols *symbols, const struct user_mapping *mapping, word pid, const char *path);
void add_vdso(struct symbols *symbols);
/* Reads the table if need be. The row's value is 0 if it has nothing for the place. */
struct row row_at(struct symbols *symbols, word place, enum file_table table);
/* The text of that row, or NULL. */
const char *text_at(struct symbols *symbols, word place, enum file_table table);

/* processes.c */
struct address_space *address_space_of(struct symbols *symbols, word id, word pid);
void add_mapping(struct symbols *symbols, struct address_space *space, struct user_mapping mapping);
void take_mapping_note(struct symbols *symbols, word space, const struct mapping_note *note);
/* The address space that a stack must have come from, if some of its addresses are ambiguous; or NULL. */
const struct address_space *guess_space(struct symbols *symbols, const word *frames, size_t count);
/* 0 if no process that handlers met has the address, or, counted, if they disagree. `space` may be NULL. */
word resolve_address(struct symbols *symbols, const struct address_space *space, word address);

/* preload.c */
void preload_files(struct symbols *symbols, const struct options *options);

/* snapshots.c */
struct deferred_frames {
    frame_vector addresses, places;
    VECTOR(word) stack; /* until it is unwound */
    struct arena stack_memory;
};

void take_stack_piece(struct symbols *symbols, word id, const word *piece, size_t size);
void take_snapshot(struct symbols *symbols, word id, const struct snapshot_note *note);
/* What a FRAME_DEFERRED stands for. */
const struct deferred_frames *deferred_frames(struct symbols *symbols, word frame);

/* routines.c */
word put_native_text(word slot, word sink, const char *text);

/* print.c. `address` may be FRAME_CUT or a FRAME_DEFERRED. */
void write_user_frame(struct symbols *symbols, FILE *stream, enum frame_style style, word address, word place,
                      bool is_return);

/* handles.c */
/* The caller frees it. */
char *late_text(struct symbols *symbols, const struct late_name *name);
void take_late_name(struct symbols *symbols, word id, const struct late_name *name);
void take_text_note(struct symbols *symbols, word id, const struct string *text);
void take_change_note(struct symbols *symbols, word id, word change, const struct string *text);
void take_frames_note(struct symbols *symbols, word id, const struct frame_list *list);

#define CUT_FRAME_NAME "[truncated]"
