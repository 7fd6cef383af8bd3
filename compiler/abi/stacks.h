/* What handlers and runtime/symbols share in order to unwind stacks and name their frames.
 *
 * A handler finds the mapping of a user address in the kernel's own tree of them, which gives a "place": a
 * file and an offset in it. All that is known of a file is in tables by offset, which user space builds once
 * and puts in MAP_PAGES. So nothing is kept for each process, and a place outlives its process.
 *
 * Handlers tell user space what they meet in "notes": records of their own, which are sent at once. */
#pragma once

#include "compiler/abi/record.h"

/* What a script's routines ask of the run. */
enum stack_need {
    NEED_STACK_MEMORY = 1 << 0, /* struct stack_state, and a struct stack_work in each slot */
    NEED_USER_FILES = 1 << 1,
    NEED_HANDLES = 1 << 2,
    NEED_OLD_MAPPINGS = 1 << 3, /* it may name an address after its process has gone */
    NEED_KERNEL_NAMES = 1 << 4,
    /* These count only in handlers that run as BPF, since user space reads a table when it wants one. */
    NEED_UNWIND_TABLES = 1 << 5,
    NEED_SYMBOL_TABLES = 1 << 6,
    NEED_LINE_TABLES = 1 << 7,
    NEED_RUBY_TABLES = 1 << 8,
    NEED_TABLES_AHEAD = 1 << 9, /* a hit is lost if they come late */
    NEED_ANY_TABLE =
        NEED_TABLES_AHEAD | NEED_UNWIND_TABLES | NEED_SYMBOL_TABLES | NEED_LINE_TABLES | NEED_RUBY_TABLES,
};

enum {
    MOST_KERNEL_FRAMES = 127, /* the default of kernel.perf_event_max_stack */
    MOST_USER_FRAMES = 1000,
    MOST_LISTED_FRAMES = MOST_KERNEL_FRAMES + MOST_USER_FRAMES + 2,
    MOST_USER_FILES = 4096,
    VDSO_FILE = 1, /* 0 is no file */
    STACK_PIECE_BYTES = 4096,
    MOST_NAME_BYTES = 1024,
};

/* Room for a stack of that depth, and for the frames of the tracing itself. */
static inline word frames_to_capture(word depth) {
    const word tracing_frames = 16;
    return depth < MOST_KERNEL_FRAMES - tracing_frames ? depth + tracing_frames : MOST_KERNEL_FRAMES;
}

/* A frame is an address, FRAME_CUT, or one of these in the top four bits and a number below. */
enum frame_kind {
    FRAME_USER_ADDRESS,
    FRAME_PLACE,
    FRAME_TEXT,     /* the id of a NOTE_TEXT */
    FRAME_DEFERRED, /* the id of a NOTE_SNAPSHOT, from which user space finds the remaining frames */
    FRAME_TAIL,     /* the id of a NOTE_TAIL, with the frames that a string had no room for */
    FRAME_KERNEL_ADDRESS = 15,
};

#define FRAME(kind, number) ((word)(kind) << 60 | FRAME_NUMBER(number))
#define FRAME_KIND(frame) ((word)(frame) >> 60)
#define FRAME_NUMBER(frame) ((word)(frame) << 4 >> 4)
#define FRAME_CUT ((word)-1) /* ends a stack that is not whole */

/* A FRAME_DEFERRED or a FRAME_TAIL is a "rest": it ends a list in place of the remaining frames. Scripts get
 * it in hex among the addresses, so its id starts with a tag that tells it from their own numbers. */
#define REST_TAG 0xc5
#define REST_ID(hash) ((word)REST_TAG << 52 | (word)(hash) >> 12)
enum {
    REST_TEXT_LENGTH = sizeof "0xffffffffffffffff" - 1
};

static inline bool is_rest(word frame) {
    return (FRAME_KIND(frame) == FRAME_DEFERRED || FRAME_KIND(frame) == FRAME_TAIL) &&
           FRAME_NUMBER(frame) >> 52 == REST_TAG;
}

#define PLACE(file, offset) FRAME(FRAME_PLACE, ((word)(file) << 40) + (offset))
#define PLACE_FILE(place) ((place) >> 40 & (MOST_USER_FILES - 1))
#define PLACE_OFFSET(place) ((word)(place) << 24 >> 24)
#define PLACE_AMBIGUOUS ((word)1) /* in stack_state.known_mappings */

/* A table gives each number the value of the last row whose key is not above it. The value 0 is nothing. */
enum file_table {
    TABLE_UNWIND,  /* union unwind_rule */
    TABLE_MODULE,  /* TEXT_ROW(the file's size in memory, its path) */
    TABLE_SYMBOLS, /* TEXT_ROW(size, name) */
    TABLE_LINES,   /* TEXT_ROW(line, source file) */
    TABLE_RUBY,    /* by enum ruby_fact; empty unless the file is a Ruby interpreter */
    FILE_TABLE_COUNT,
};

#define TEXT_ROW(number, position) ((word)(number) << 32 | (position))
#define ROW_NUMBER(value) ((value) >> 32)
#define ROW_TEXT(value) ((uint32_t)(value))

/* Addresses are relative to where offset 0 would lie in the mapping of the code. */
enum ruby_fact {
    RUBY_VERSION,   /* TEXT_ROW(1, version) */
    RUBY_MODULE_ID, /* where the loader puts the file's number for thread-local storage; 0 in a program */
    RUBY_CONTEXT_OFFSET, /* of ruby_current_ec in that storage */
    RUBY_SYMBOL_TABLE,   /* ruby_global_symbols, or 0 */
};

enum {
    PAGE_ROWS = 248, /* with the map's own header, a page fills 4 KiB */
    PAGE_TEXT_BYTES = 2 * PAGE_ROWS * sizeof(word),
    MOST_PAGES = 1 << 16,
    MOST_PAGE_LEVELS = 4,
};

#define UNUSED_ROW_KEY ((word)INT64_MAX)

/* A node of a table's tree, or some of its texts, each ended by a NUL. The first key of a table is 0. */
struct page {
    union {
        struct {
            word keys[PAGE_ROWS], values[PAGE_ROWS];
        };
        char text[PAGE_TEXT_BYTES];
    };
    word is_leaf; /* else the values are the numbers of pages */
};

struct paged_table {
    _Alignas(word) uint32_t root; /* 0 for an empty table */
    uint32_t first_text_page;
};

enum unwind_method {
    UNWIND_BY_FRAME_POINTER, /* for code that the file does not describe */
    UNWIND_PLAIN,            /* the caller's stack pointer is `base` + `offset` */
    UNWIND_INDIRECT,         /* it is the word there, plus `extra` words */
    UNWIND_IN_REGISTER,      /* as UNWIND_PLAIN, but the return address is in register `extra` */
    UNWIND_PLT,
    UNWIND_SIGNAL,
    UNWIND_OUTERMOST,
    UNWIND_UNKNOWN,
};

/* Indexes into struct pt_regs. */
enum {
    UNWIND_BP = 4,
    UNWIND_BX = 5,
    UNWIND_IP = 16,
    UNWIND_CS = 17,
    UNWIND_SP = 19,
    SAVED_AT_BP = INT8_MAX,
};

union unwind_rule {
    word packed;
    struct {
        int32_t offset;
        uint8_t method : 3, base : 5;
        int8_t extra;
        int8_t saved_bp, saved_bx; /* in words from the caller's stack pointer; 0 if unchanged */
    };
};

struct unwind_cursor {
    word registers[32];
    word was_interrupted; /* so its address is that of an instruction to run, not one behind a call */
    word followed_frame_pointer;
};

#define RETIRED_FILE_KEY ((word)2) /* of an entry that is about to be freed; those of files are odd */

struct user_file {
    word key;      /* a hash of the inode's identity; 0 while the entry is free */
    word is_ready; /* user space has put in the tables that the script needs, as far as it could */
    word deferrals;
    struct paged_table tables[FILE_TABLE_COUNT];
};

/* OFFSET(name, structure, member, its other names...). One that the kernel lacks is ABSENT_OFFSET. */
#define KERNEL_OFFSETS(OFFSET)                                                                 \
    OFFSET(task_mm, "task_struct", "mm")                                                       \
    OFFSET(task_utask, "task_struct", "utask")                                                 \
    OFFSET(utask_returns, "uprobe_task", "return_instances")                                   \
    OFFSET(return_stack, "return_instance", "stack")                                           \
    OFFSET(return_address, "return_instance", "orig_ret_vaddr")                                \
    OFFSET(return_next, "return_instance", "next")                                             \
    OFFSET(mm_root, "mm_struct", "mm_mt.ma_root")                                              \
    OFFSET(mm_vdso, "mm_struct", "context.vdso")                                               \
    OFFSET(mm_start_stack, "mm_struct", "start_stack")                                         \
    OFFSET(mm_start_code, "mm_struct", "start_code")                                           \
    OFFSET(mm_code_pages, "mm_struct", "exec_vm")                                              \
    OFFSET(area_start, "vm_area_struct", "vm_start")                                           \
    OFFSET(area_end, "vm_area_struct", "vm_end")                                               \
    OFFSET(area_flags, "vm_area_struct", "vm_flags")                                           \
    OFFSET(area_page, "vm_area_struct", "vm_pgoff")                                            \
    OFFSET(area_file, "vm_area_struct", "vm_file")                                             \
    OFFSET(file_inode, "file", "f_inode")                                                      \
    OFFSET(file_path, "file", "f_path")                                                        \
    OFFSET(backing_path, "backing_file", "user_path")                                          \
    OFFSET(inode_number, "inode", "i_ino")                                                     \
    OFFSET(inode_size, "inode", "i_size")                                                      \
    OFFSET(inode_block, "inode", "i_sb")                                                       \
    OFFSET(inode_seconds, "inode", "i_mtime_sec", "__i_mtime", "i_mtime")                      \
    OFFSET(inode_nanoseconds, "inode", "i_mtime_nsec", "__i_mtime.tv_nsec", "i_mtime.tv_nsec") \
    OFFSET(dentry_parent, "dentry", "d_parent")                                                \
    OFFSET(dentry_name, "dentry", "d_name.name")                                               \
    OFFSET(mount_public, "mount", "mnt")                                                       \
    OFFSET(mount_root, "mount", "mnt.mnt_root")                                                \
    OFFSET(mount_parent, "mount", "mnt_parent")                                                \
    OFFSET(mount_point, "mount", "mnt_mountpoint")                                             \
    OFFSET(mount_namespace, "mount", "mnt_ns")

#define ABSENT_OFFSET ((word)-1)

struct kernel_offsets {
#define OFFSET_FIELD(name, ...) word name;
    KERNEL_OFFSETS(OFFSET_FIELD)
#undef OFFSET_FIELD
};

enum {
    REMEMBERED_FACTS = 1 << 14,
    REMEMBERED_INTERPRETERS = 1 << 10,
};

/* At control.stack_state. */
struct stack_state {
    struct paged_table known_mappings; /* the place of each address, for handlers that the session runs */
    word snapshots;                    /* how many ids were given out */
    word last_core_address;            /* the highest that was found to lie in the kernel's own image */
    word user_stacks, unmapped_stacks, ruby_hits; /* for -v */
    struct {
        word length;
        char text[MOST_NAME_BYTES + sizeof(word)];
    } kernel_name; /* a struct string for the session's own look-ups */

    /* Both forget when two entries collide. */
    word interpreters[REMEMBERED_INTERPRETERS];
    word facts[REMEMBERED_FACTS]; /* hashes, such as those of the notes that were sent */

    struct user_file files[MOST_USER_FILES];

    word settled_keys[]; /* MAX_KEYS strings of the greatest length, for symbols_settled_key */
};

/* The `id` of an ITEM_NOTE. Its body is a word that says what it is about, and then: */
enum note_kind {
    NOTE_MAPPING,     /* about an address space: a struct mapping_note */
    NOTE_TEXT,        /* about an id: a struct string */
    NOTE_FRAMES,      /* about an id: a struct frame_list */
    NOTE_TAIL,        /* likewise */
    NOTE_LATE_NAME,   /* about an id: a struct late_name */
    NOTE_CHANGE,      /* about an id: an enum text_change, and a struct string to apply it to */
    NOTE_STACK_PIECE, /* about a snapshot's id: the next bytes, from its stack pointer on */
    NOTE_SNAPSHOT,    /* about its id, after its pieces: a struct snapshot_note */
};

struct note_header {
    struct record_header record;
    struct item_header item;
    word subject;
};

struct user_mapping {
    word start, end;
    word place; /* of `start`; 0 if no file is mapped */
    word is_code;
};

struct mapping_note {
    struct user_mapping mapping;
    word pid;
    word names_length;
    char names[]; /* the parts of the file's path, last first, each ended by a NUL */
};

/* What a handler would have looked up, had the file been ready. */
struct late_name {
    word address, place;
    word style; /* enum frame_style */
};

struct snapshot_note {
    word address_space;
    word limit, frames_left;
    struct unwind_cursor cursor; /* at the last frame that the handler listed */
};

/* Innermost first. */
struct frame_list {
    word count;
    word loss; /* 1 + the enum loss that ended it with FRAME_CUT, until that is counted */
    word frames[];
};

/* A struct string that stands for the text of some frames. No real text starts with a NUL. */
struct packed_frames {
    word length;
    word zero;
    word frames[];
};

/* With the limit for unwind_user: the caller wants single frames, so a snapshot would be of no use. */
enum {
    WITHOUT_SNAPSHOT = 1 << 16
};

enum list_choice {
    LIST_KERNEL,
    LIST_USER,
    LIST_SCRATCH,
};

/* Where the kernel's capture of its stack starts. */
enum capture_site {
    CAPTURED_AT_REGISTERS, /* at the probed instruction */
    CAPTURED_IN_HANDLER,
    CAPTURED_ON_RETURN, /* in the handler too, and the probed function is over */
};

enum text_change {
    CHANGE_TO_FOLDED,
    CHANGE_TO_HTML,
    CHANGE_TO_UNFOLDED,
    CHANGE_COUNT,
};

/* The `id` of an ITEM_USER_FRAMES, whose body is an address and its place, or 0, for each frame. */
enum frame_style {
    STYLE_FULL,
    STYLE_BRIEF,
    STYLE_WITH_LINES,
    STYLE_LISTED, /* of print_usyms */
    STYLE_SHORT,  /* of sprint_ubacktrace */
    /* These are not whole lines, and only for a NOTE_LATE_NAME. */
    STYLE_NAME,
    STYLE_DATA,
    STYLE_MODULE,
    STYLE_FILE_AND_LINE,
    STYLE_FILE,
    STYLE_LINE,
    STYLE_COUNT,
    STYLE_KERNEL,         /* of print_syms, for a rest of kernel addresses */
    STYLE_OF_RETURN = 16, /* a flag: the address is behind a call */
};

/* In a string, a handle stands for a list of frames or a text. Printing puts that in its place. */
#define HANDLE_OPENING "{{"
#define HANDLE_CLOSING "}}"
/* A "late name" is spelled like a handle, but for this. It stands for a NOTE_LATE_NAME. */
#define LATE_NAME_OPENING "{\032"
enum {
    HANDLE_DIGITS = 15,
    HANDLE_LENGTH = HANDLE_DIGITS + 4,
};

#define FRAME_LIST_WORDS(frames) (sizeof(struct frame_list) / sizeof(word) + (frames) + 1)

/* At control.stack_work_offset in each slot. */
struct stack_work {
    word mm, address_space, pid; /* of the current task; mm is 0 if there is none to look at */
    struct user_mapping mapping; /* the last that was found */
    word last_address;           /* of the area or gap that find_area found */
    word node[32];               /* of the kernel's tree of areas */
    struct {
        word key, value, texts;
    } row; /* that find_row found */

    /* The state of loops. */
    struct unwind_cursor cursor;
    word list, source, limit, position, number, digits, outcome, sink;
    word mount, dentry;
    word function;           /* that fentry probes, or 0 */
    word is_user_list_early; /* its last frame stands for those that a file's tables would have given */

    /* By enum list_choice: the FRAME_TAIL that was last made of the list, or 0, and which frames it has. */
    struct list_tail {
        word frame;
        uint32_t start, count;
    } tails[LIST_SCRATCH + 1];

    word kernel[FRAME_LIST_WORDS(MOST_KERNEL_FRAMES)];
    word user[FRAME_LIST_WORDS(MOST_USER_FRAMES)];
    struct note_header scratch_header;
    word scratch[FRAME_LIST_WORDS(MOST_LISTED_FRAMES)];
    struct note_header header;
    word body[(STACK_PIECE_BYTES + MOST_NAME_BYTES) / sizeof(word)];
};
