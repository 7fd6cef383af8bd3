/* What the files of this directory share. No two of them call each other, directly or through others. */
#pragma once

#include "compiler/abi/program.h"
#include "compiler/abi/stacks.h"
#include "compiler/base/options.h"
#include "runtime/kernel/clock.h"
#include "runtime/lib/kernel_caller.h"
#include "runtime/symbols/rows.h"
#include "runtime/symbols/word_map.h"

#include <sys/stat.h>

/* Each `generation` below is the last in which the thing was known to be in use (collect.c). */
#define FOREVER UINT64_MAX
/* Even a quiet run lets go of deleted programs, whose disk space it would hold. */
#define LONGEST_GENERATION_NS (30 * NS_PER_SECOND)

struct known_file {
    char *path; /* as the first process that mapped it saw it; NULL if its note was lost */
    int fd;     /* -1 until it is opened, and for the vDSO */
    struct stat status;
    bool is_available;
    bool was_met; /* by a handler */
    bool lacked_descriptor;
    bool is_retired; /* handlers can no longer find its number */
    word generation;
    word pid; /* of a process for which it was read ahead, or 0 */
    bool is_read[FILE_TABLE_COUNT];
    struct rows tables[FILE_TABLE_COUNT];
    struct page_range pages[2]; /* from before it was available, and from after */
};

/* What one process ran from one execve to the next. */
struct address_space {
    word pid;
    word held_generation; /* in which the script last had an address in it */
    size_t count;
    struct known_mapping {
        struct user_mapping mapping;
        word generation;
    } mappings[]; /* the newest last */
};

struct indexed_mapping {
    struct user_mapping mapping;
    struct address_space *space;
    word highest_end; /* of this and those that start before it */
};

/* The key of a struct kept is a frame: FRAME_TEXT for a text, FRAME_KERNEL_ADDRESS for its name,
 * FRAME_TAIL for addresses, and FRAME_DEFERRED for a struct located_frame for each. Or it is one of these
 * kinds and an id. */
enum kept_kind {
    KEPT_LIST = 8, /* the frames of a handle */
    KEPT_PIECES,   /* of a snapshot that is yet to be unwound */
    KEPT_INODE,    /* nothing: the file was read ahead lately */
};

struct kept {
    word generation;
    word traced_generation; /* that has been passed on to what it refers to */
    size_t size;
    word words[];
};

struct symbols {
    struct arena *arena;
    const struct program *program;
    struct kernel_caller kernel;
    unsigned needs;
    struct page_store pages;
    struct known_file *files[MOST_USER_FILES];
    VECTOR(struct perf_event_mmap_page *) watches; /* for new mappings, one for each CPU */

    struct word_map spaces;
    struct indexed_mapping *mappings; /* of all of them, by start, if is_indexed */
    size_t mapping_count;
    bool is_indexed, is_shared;
    struct page_range shared_pages;
    const struct visited_task *visited;       /* NULL outside a visit */
    const struct address_space *chosen_space; /* by list_settle, for the running handler */

    struct word_map kept;

    word generation;
    size_t bytes, collected_bytes; /* of `spaces` and `kept`: now, and after the last collection */
    size_t new_files;              /* since then */
    bool lacks_descriptors;        /* an open has failed for that reason */
    size_t searched_bytes;         /* by it */
    int64_t collection_due_ns;
};

static inline bool is_in_use(const struct symbols *symbols, word generation) {
    return generation >= symbols->generation - 1;
}

/* inside.c */
extern struct symbols *open_symbols;

word put_native_text(word slot, word sink, const char *text);
word call_kernel(struct symbols *symbols, enum routine_id routine, word first, word second, word third);
/* As the kernel gives it, in a buffer that the next call reuses. */
char *kernel_symbol_text(struct symbols *symbols, word address, bool with_offset);

/* kept.c */
/* NULL if there is none. */
struct kept *find_kept(struct symbols *symbols, word key);
/* Makes it if need be. */
struct kept *resize_kept(struct symbols *symbols, word key, size_t size);
/* What is kept under the key already stays as it is. */
struct kept *keep(struct symbols *symbols, word key, const void *bytes, size_t size);
const char *keep_text(struct symbols *symbols, word key, const char *text);
const char *kept_text(struct symbols *symbols, word key);

/* files.c */
#define MAPPING_PATH_BYTES sizeof "/proc/18446744073709551615/map_files/ffffffffffffffff-ffffffffffffffff"
/* The name in /proc of the file that a process has mapped there. */
void spell_mapping_path(char path[MAPPING_PATH_BYTES], word pid, word start, word end);
bool is_alive(word pid);
/* Opens a file that is not known by its number yet, and returns that; or 0. It is kept while that process
 * lives, or for the whole run if `pid` is 0. */
word adopt_file(struct symbols *symbols, const char *path, const char *shown_path, word pid);
/* Looks for the file of a mapping, unless it is open. */
void seek_file(struct symbols *symbols, const struct user_mapping *mapping, word pid, const char *path);
void add_vdso(struct symbols *symbols);
/* Reads the table if need be. The row's value is 0 if it has nothing for the file address. */
struct row row_at(struct symbols *symbols, word file_address, enum file_table table);
/* The text of that row, or NULL. */
const char *text_at(struct symbols *symbols, word file_address, enum file_table table);
void hold_file(struct symbols *symbols, word file_address, word generation);
void sweep_files(struct symbols *symbols);
void free_file(struct symbols *symbols, word number);

/* processes.c */
void add_mapping(struct symbols *symbols, word id, word pid, struct user_mapping mapping);
/* Keeps what resolve_address needs for it. */
void hold_address(struct symbols *symbols, word address);
/* Also holds the files of the mappings that stay. */
void sweep_spaces(struct symbols *symbols);
void take_mapping_note(struct symbols *symbols, word space, const struct mapping_note *note);
/* The address space that a stack must have come from, if some of its addresses are ambiguous; or NULL. */
const struct address_space *guess_space(struct symbols *symbols, const word *frames, size_t count);
/* 0 if no process that handlers met has the address, or, counted, if they disagree. `space` may be NULL. */
word resolve_address(struct symbols *symbols, const struct address_space *space, word address);

/* preload.c */
void preload_files(struct symbols *symbols, const struct options *options);

/* read_ahead.c */
void watch_mappings(struct symbols *symbols);
void stop_watching_mappings(struct symbols *symbols);

/* snapshots.c */
struct located_frame {
    word address, file_address;
};

void take_stack_piece(struct symbols *symbols, word id, const word *piece, size_t size);
void take_snapshot(struct symbols *symbols, word id, const struct snapshot_note *note);

/* rests.c */
struct whole_stack {
    size_t count;
    struct located_frame items[MOST_LISTED_FRAMES + 1]; /* a file address is 0 if it is not known */
};

/* Adds the frame, or those that it stands for. Only `count` need be set beforehand. */
void add_whole(struct symbols *symbols, struct whole_stack *stack, word frame, word file_address);
/* Makes LIST_SCRATCH of those frames and of what their rests stand for. They may be its own. */
void list_whole(struct symbols *symbols, word slot, const word *frames, size_t count);

/* print.c. `address` may be FRAME_CUT or a rest. */
void write_user_frame(struct symbols *symbols, FILE *stream, enum frame_style style, word address,
                      word file_address, bool is_return);

/* handles.c */
/* The caller frees it. */
char *late_text(struct symbols *symbols, const struct late_name *name);
void take_late_name(struct symbols *symbols, word id, const struct late_name *name);
void take_text_note(struct symbols *symbols, word id, const struct string *text);
void take_change_note(struct symbols *symbols, word id, word change, const struct string *text);
void take_frames_note(struct symbols *symbols, word key, const struct frame_list *list);

#define LOST_FRAME_NAME "[lost]" /* its note found no room in the ring, which was counted */
