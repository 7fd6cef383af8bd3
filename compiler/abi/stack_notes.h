/* Notes are the records by which handlers tell user space of the mappings and stacks that they meet. They are
 * sent at once, and not with the rest of the hit's output. */
#pragma once

#include "compiler/abi/record.h"
#include "compiler/abi/unwind.h"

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

enum {
    STACK_PIECE_BYTES = 4096
};

struct note_header {
    struct record_header record;
    struct item_header item;
    word subject;
};

struct user_mapping {
    word start, end;
    word file_address; /* of `start`; 0 if no file is mapped */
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
    word address, file_address;
    word style; /* enum frame_style */
};

struct snapshot_note {
    word address_space;
    word limit, frames_left;
    struct unwind_cursor cursor; /* at the last frame that the handler listed */
};
