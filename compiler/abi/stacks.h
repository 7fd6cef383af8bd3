/* The memory that handlers and runtime/symbols share in order to unwind stacks and name their frames.
 *
 * A handler finds the mapping of a user address in the kernel's own tree of them, which gives a "file
 * address": a file and an offset in it. All that is known of a file is in tables by offset, which user space
 * builds once and puts in MAP_PAGES. So nothing is kept for each process, and a file address outlives its
 * process. */
#pragma once

#include "compiler/abi/file_tables.h"
#include "compiler/abi/frame_text.h"
#include "compiler/abi/stack_notes.h"

enum {
    REMEMBERED_FACTS = 1 << 14,
    REMEMBERED_INTERPRETERS = 1 << 10,
};

/* At control.stack_state. */
struct stack_state {
    struct paged_table
        known_mappings; /* the file address of each address, for handlers that the session runs */
    word snapshots;     /* how many ids were given out */
    word first_core_address, last_core_address;   /* the extremes that were found in the kernel's own image */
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

#define FRAME_LIST_WORDS(frames) (sizeof(struct frame_list) / sizeof(word) + (frames) + 1)

/* At control.stack_work_offset in each slot. */
struct stack_work {
    word task;                   /* the current one, or one that is being visited */
    word mm, address_space, pid; /* of that task; mm is 0 if there is none to look at */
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
