/* What the files of this directory share. Calls between the files run one way, without cycles. */
#pragma once

#include "compiler/abi/program.h"
#include "compiler/abi/stacks.h"
#include "compiler/base/diagnostics.h"
#include "compiler/base/options.h"
#include "runtime/kernel/clock.h"
#include "runtime/lib/kernel_caller.h"
#include "runtime/symbols/inlined.h"
#include "runtime/symbols/rows.h"
#include "runtime/symbols/word_map.h"

#include <sys/stat.h>

/* Each `generation` below is the last one in which its object was known to be in use (collect.c). */
#define FOREVER UINT64_MAX
/* Even a quiet run collects this often, so that it closes deleted programs and frees their disk space. */
#define LONGEST_GENERATION_NS (30 * NS_PER_SECOND)

struct known_file {
    char *path; /* as the first process that mapped it saw it; NULL if its note was lost */
    int fd;     /* -1 until it is opened, and for the vDSO */
    struct stat status;
    bool is_available;
    bool was_met; /* a handler has seen it mapped */
    bool lacked_descriptor;
    bool has_warned; /* that it is an interpreter whose frames cannot be woven */
    bool is_retired; /* handlers can no longer find its number */
    word generation;
    word pid; /* of a process for which it was read ahead, or 0 */
    bool is_read[FILE_TABLE_COUNT];
    struct rows tables[FILE_TABLE_COUNT];
    struct word_map names; /* the readable names that were asked for, by their position in TABLE_SYMBOLS */
    struct page_range pages[2]; /* its tables in MAP_PAGES: the first ones, and those of the opened file */
    struct inlining *inlining;  /* NULL until a frame in the file is printed with its inlined calls */
    struct jit_process *jit;    /* for a window of generated code (compiler/abi/jit.h), its process */
    word window;                /* and its first address */
    char *image;                /* the bytes of a vDSO that was copied from a process */
    size_t image_size;
};

/* The mappings of one process, from one execve to the next. */
struct address_space {
    word pid;
    word held_generation; /* the last in which the script held an address in this space */
    size_t count;
    struct known_mapping {
        struct user_mapping mapping;
        word generation;
    } mappings[]; /* the newest last */
};

struct indexed_mapping {
    struct user_mapping mapping;
    struct address_space *space;
    word highest_end; /* the highest end of this mapping and of those that start before it */
};

/* A struct kept is data stored under a key that has the form of a frame. The key's kind says what the data
 * is:
 *
 *   FRAME_TEXT             a text
 *   FRAME_KERNEL_ADDRESS   the name of that address
 *   FRAME_TAIL             addresses
 *   FRAME_INTERPRETED      the name, the file and the line table of some code
 *   FRAME_DEFERRED         a struct located_frame for each frame
 *
 * These further kinds occur only in keys. */
enum kept_kind {
    KEPT_LIST = 8, /* the frames of a handle */
    KEPT_PIECES,   /* the stack memory of a snapshot that is yet to be unwound */
    KEPT_INODE,    /* no data; it marks a file that was read ahead lately */
};

struct kept {
    word generation;
    word traced_generation; /* the last that was passed on to the objects that this one refers to */
    size_t size;
    word words[];
};

/* Each of these is said once in a run. */
enum warning {
    WARNED_OF_NODE,
    WARNED_OF_JVM,
    WARNED_OF_DOTNET,
    WARNED_OF_REFUSED_LOG,
    WARNED_OF_DOUBTFUL_NAME,
    WARNED_OF_JIT_MEMORY,
    WARNED_OF_LARGE_DWARF,
};

struct symbols {
    struct arena *arena;
    unsigned warnings; /* a bit for each enum warning that was given */
    const struct program *program;
    struct diagnostics *diagnostics;
    struct kernel_caller kernel;
    unsigned needs;
    struct page_store pages;
    struct known_file *files[MOST_USER_FILES];
    /* The perf buffers that report new mappings, one for each CPU. */
    VECTOR(struct perf_event_mmap_page *) watches;
    bool watches_family; /* only the mappings of target() and its descendants matter */

    struct word_map spaces;
    struct indexed_mapping *mappings; /* those of all spaces, sorted by start; valid if is_indexed */
    size_t mapping_count;
    bool is_indexed, is_shared;
    struct page_range shared_pages;
    const struct visited_task *visited;       /* NULL outside a visit */
    const struct address_space *chosen_space; /* by list_settle, for the running handler */

    struct word_map kept;

    struct {
        struct jit_process *processes;
        size_t bytes;
        int64_t start_ns, start_time_ns; /* of the run, by the monotonic clock and by the wall clock */
        char marked_name[MOST_NAME_BYTES + sizeof DOUBTFUL_NAME_MARK];
    } jit;
    size_t dwarf_bytes; /* that are in memory for inlined calls */

    word generation;
    size_t bytes, collected_bytes; /* of `spaces` and `kept`: now, and after the last collection */
    size_t new_files;              /* since the last collection */
    bool lacks_descriptors;        /* an open has failed for lack of descriptors */
    size_t searched_bytes;         /* by the last collection */
    int64_t collection_due_ns;
};

static inline bool is_in_use(const struct symbols *symbols, word generation) {
    return generation >= symbols->generation - 1;
}

/* The key under which the name of an interpreted method is kept, from an address within 1 of its own. */
static inline word key_of_method(word address) {
    return FRAME(FRAME_TEXT, method_address(address));
}

/* inside.c */
extern struct symbols *open_symbols;

void warn_once(struct symbols *symbols, enum warning warning, const char *format, ...) PRINTF_LIKE(3, 4);

word put_native_text(word slot, word sink, const char *text);
word call_kernel(struct symbols *symbols, enum routine_id routine, word first, word second, word third);
/* Returns the kernel's text for an address, in a buffer that the next call reuses. */
char *kernel_symbol_text(struct symbols *symbols, word address, bool with_offset);
#define MAPPING_PATH_BYTES sizeof "/proc/18446744073709551615/map_files/ffffffffffffffff-ffffffffffffffff"
/* Writes the path in /proc/PID/map_files of the file that a process has mapped at that range. */
void spell_mapping_path(char path[MAPPING_PATH_BYTES], word pid, word start, word end);
bool is_alive(word pid);

/* kept.c */
/* Returns NULL if nothing is kept under the key. */
struct kept *find_kept(struct symbols *symbols, word key);
/* Creates the entry if there is none. */
struct kept *resize_kept(struct symbols *symbols, word key, size_t size);
/* Stores a copy of the bytes, unless something is already kept under the key. */
struct kept *keep(struct symbols *symbols, word key, const void *bytes, size_t size);
const char *keep_text(struct symbols *symbols, word key, const char *text);
const char *kept_text(struct symbols *symbols, word key);

/* jit_processes.c */
/* Makes file `number` the window of that process which holds the address. */
void open_window(struct symbols *symbols, word number, word space, word pid, word address);
/* Does nothing unless the file is a window. */
void close_window(struct symbols *symbols, struct known_file *file);
/* Reads what processes have logged, and tells handlers. */
void tend_jit_processes(struct symbols *symbols);

/* jit_names.c */
struct generated_code {
    const char *name, *module; /* NULL if unknown; they last until the next look-up of other code */
    word offset, size;
};

/* Whether the file address is that of generated code, or of an interpreted method. */
bool is_generated(const struct symbols *symbols, word file_address);
struct generated_code generated_code_at(struct symbols *symbols, word file_address);
size_t generated_inlined_calls(struct symbols *symbols, word file_address, struct inlined_call *calls);
/* For -v: lists the processes whose generated code has no names. */
void explain_generated_code(const struct symbols *symbols, FILE *stream);
void take_jit_note(struct symbols *symbols, enum note_kind kind, word file_address, const word body[2]);

/* files.c */
/* Opens a file by its path, and returns its number or 0. The file is kept while process `pid` lives, or for
 * the whole run if `pid` is 0. */
word adopt_file(struct symbols *symbols, const char *path, const char *shown_path, word pid);
/* As adopt_file, but gives handlers only the file's TABLE_LANGUAGE, which takes little time to make. */
word adopt_unread_file(struct symbols *symbols, const char *path, const char *shown_path, word pid);
/* Gives handlers the tables of files that adopt_unread_file has opened. A number may be 0, or repeated. */
void make_files_ready(struct symbols *symbols, const word *numbers, size_t count);
/* Finds and opens the file of a mapping, unless it is open already. */
void seek_file(struct symbols *symbols, const struct mapping_note *note, const char *path);
/* The same for a mapping that is not of a file. */
void seek_unfiled_code(struct symbols *symbols, word space, const struct mapping_note *note);
void add_vdso(struct symbols *symbols);
/* Looks up a file address, reading the table first if need be. The row's value is 0 if the table has nothing
 * there. */
struct row row_at(struct symbols *symbols, word file_address, enum file_table table);
/* The text of that row, or NULL. */
const char *text_at(struct symbols *symbols, word file_address, enum file_table table);
/* Lists the functions that are inlined at a file address, innermost first, and returns their number. */
size_t inlined_calls_at(struct symbols *symbols, word file_address, bool wants_sources,
                        struct inlined_call calls[MOST_INLINED_CALLS]);
void hold_file(struct symbols *symbols, word file_address, word generation);
void sweep_files(struct symbols *symbols);
void free_file(struct symbols *symbols, word number);

/* processes.c */
void add_mapping(struct symbols *symbols, word id, word pid, struct user_mapping mapping);
/* Marks the mappings that resolve_address needs for the address as in use. */
void hold_address(struct symbols *symbols, word address);
/* Frees unused mappings, and marks the files of the remaining ones as in use. */
void sweep_spaces(struct symbols *symbols);
void take_mapping_note(struct symbols *symbols, word space, const struct mapping_note *note);
/* If some addresses of a stack are ambiguous, returns the address space that contains the most of its frames.
 * Returns NULL if none is ambiguous, or on a tie. */
const struct address_space *guess_space(struct symbols *symbols, const word *frames, size_t count);
/* Returns the file address of a user address. Returns 0 if no known mapping contains it, or if mappings
 * disagree, which is counted as a loss. Those of `space`, which may be NULL, are preferred. */
word resolve_address(struct symbols *symbols, const struct address_space *space, word address);

/* preload.c */
void preload_files(struct symbols *symbols, const struct options *options);

/* read_ahead.c */
void watch_mappings(struct symbols *symbols, const struct options *options);
void stop_watching_mappings(struct symbols *symbols);

/* steps.c */
struct located_frame {
    word address, file_address;
};

/* Sets `frame` to what a stack lists for the cursor, whose cursor_address() has that file address, and moves
 * the cursor to the caller. */
enum step_outcome leave_frame(struct symbols *symbols, struct unwind_cursor *cursor, word file_address,
                              stack_reader *read, const void *stack, struct located_frame *frame);

/* snapshots.c */
void take_stack_piece(struct symbols *symbols, word id, const word *piece, size_t size);
void take_snapshot(struct symbols *symbols, word id, const struct snapshot_note *note);

/* interpreted.c */
void take_code_note(struct symbols *symbols, word id, const struct code_note *note);
void take_lines_note(struct symbols *symbols, word id, const struct lines_note *note);
void take_woven_note(struct symbols *symbols, word id, const struct woven_note *note);
/* Returns false, and writes nothing, unless the frame is a FRAME_INTERPRETED whose code is known. */
bool write_interpreted_frame(struct symbols *symbols, FILE *stream, enum frame_style style, word frame);
/* Warns once if the file is an interpreter whose frames cannot be woven. */
void warn_of_unknown_language(struct symbols *symbols, word file_address);
/* Whether the address is in the loop of an interpreter. It gives that warning too. */
bool runs_interpreted_code(struct symbols *symbols, word file_address);

/* rests.c */
struct whole_stack {
    size_t count;
    struct located_frame items[MOST_LISTED_FRAMES + 1]; /* a file address is 0 if it is not known */
};

/* Adds the frame, or if it is a rest, the frames that it represents. Only stack->count must be
 * initialised. */
void add_whole(struct symbols *symbols, struct whole_stack *stack, word frame, word file_address);
/* Fills LIST_SCRATCH with the frames, expanding any rests. `frames` may point into that list. */
void list_whole(struct symbols *symbols, word slot, const word *frames, size_t count);

/* print.c. `address` may be FRAME_CUT or a rest. */
void write_user_frame(struct symbols *symbols, FILE *stream, enum frame_style style, word address,
                      word file_address, bool is_return);

/* handles.c */
/* Returns the text of a late name, which the caller frees. */
char *late_text(struct symbols *symbols, const struct late_name *name);
void take_late_name(struct symbols *symbols, word id, const struct late_name *name);
void take_text_note(struct symbols *symbols, word id, const struct string *text);
void take_change_note(struct symbols *symbols, word id, word change, const struct string *text);
void take_frames_note(struct symbols *symbols, word key, const struct frame_list *list);

#define LOST_FRAME_NAME "[lost]" /* for a frame whose note found no room in the ring, which was counted */
