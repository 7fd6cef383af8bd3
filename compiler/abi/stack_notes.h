/* A note is a record by which a handler tells user space of a mapping, a stack or a text that later output
 * refers to. It is sent at once, and not with the rest of the hit's output.
 *
 * A "snapshot" is a copy of a user stack. A handler sends one when the unwind table of a file is not ready,
 * so that user space can finish the unwinding. */
#pragma once

#include "compiler/abi/record.h"
#include "compiler/abi/unwind.h"

/* The `id` of an ITEM_NOTE. Its body starts with note_header.subject. Each comment below says what the
 * subject is, and what follows it. */
enum note_kind {
    NOTE_MAPPING,          /* an address space; a struct mapping_note */
    NOTE_TEXT,             /* an id; a struct string */
    NOTE_FRAMES,           /* an id; a struct frame_list */
    NOTE_TAIL,             /* an id; a struct frame_list with the frames that did not fit in a string */
    NOTE_LATE_NAME,        /* an id; a struct late_name */
    NOTE_CHANGE,           /* an id; an enum text_change, and a struct string to apply it to */
    NOTE_STACK_PIECE,      /* a snapshot's id; its next bytes, starting from the stack pointer */
    NOTE_SNAPSHOT,         /* a snapshot's id; a struct snapshot_note. It is sent after the pieces. */
    NOTE_JIT_CODE,         /* a stamped file address in code of HotSpot's that was not reported before */
    NOTE_JAVA_METHOD,      /* a file address in HotSpot's interpreter; a Method, and its method address */
    NOTE_CODE,             /* an id; a struct code_note (languages.h) */
    NOTE_LINES,            /* the id of a NOTE_CODE; a struct lines_note with more of its line table */
    NOTE_WOVEN,            /* a snapshot's id; a struct woven_note. It is sent after the snapshot. */
    NOTE_UNKNOWN_LANGUAGE, /* an id; a file address in an interpreter whose frames cannot be woven */
};

enum {
    STACK_PIECE_BYTES = 4096
};

struct note_header {
    struct record_header record;
    struct item_header item;
    word subject;
};

enum mapping_kind {
    MAPPING_OF_FILE,
    MAPPING_OF_JIT,        /* the part of an area of generated code that lies in one window (jit.h) */
    MAPPING_OF_32BIT_VDSO, /* tapster has only the 64-bit one itself, so it copies this from the kernel */
};

struct user_mapping {
    word start, end;
    word file_address; /* of `start`; 0 if no file is mapped */
    uint32_t is_code;
    uint32_t kind; /* enum mapping_kind */
};

struct mapping_note {
    struct user_mapping mapping;
    word pid;
    word edition;    /* see edition_of_file() */
    word vdso_image; /* for MAPPING_OF_32BIT_VDSO: where the kernel has its bytes, or 0 */
    word names_length;
    char names[]; /* the parts of the file's path, last first, each ended by a NUL */
};

/* A look-up that a handler leaves to user space, because the file's tables were not ready. */
struct late_name {
    word address, file_address;
    word style; /* enum frame_style */
};

struct snapshot_note {
    word address_space;
    word has_met_interpreter; /* if not, the handler adds no frames of Python or Ruby */
    word limit, frames_left, ends_at_limit;
    word lists_cursor;           /* the handler has left the cursor's own frame to user space too */
    struct unwind_cursor cursor; /* at the last frame that the handler reached */
};
