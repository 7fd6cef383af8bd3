/* The memory that handlers and runtime/symbols share in order to unwind stacks and name their frames.
 *
 * A handler looks a user address up in the kernel's own tree of the process's mappings (VMAs). That gives a
 * "file address": a file's number and an offset in the file. The symbols, lines and unwind rules of a file
 * are in tables keyed by offset, which user space builds once and puts in MAP_PAGES. So nothing is kept for
 * each process, and a file address stays valid after its process has ended. */
#pragma once

#include "compiler/abi/file_tables.h"
#include "compiler/abi/frame_text.h"
#include "compiler/abi/jit.h"
#include "compiler/abi/languages.h"
#include "compiler/abi/orc.h"
#include "compiler/abi/stack_notes.h"

enum {
    REMEMBERED_FACTS = 1 << 14,
    REMEMBERED_INTERPRETERS = 1 << 10,
    REMEMBERED_THREADS = 1 << 10,
    REMEMBERED_MAPPINGS = 128, /* in each slot, as are the rules */
    REMEMBERED_RULES = 256,
    KNOWN_STEP_BITS = 13,
};

/* At control.stack_state. */
struct stack_state {
    /* From addresses to file addresses, for handlers that the session runs outside the traced process. */
    struct paged_table known_mappings;
    word snapshots;                             /* how many snapshot ids were given out */
    word first_core_address, last_core_address; /* the lowest and highest seen in the kernel's own image */
    word collections;                           /* how often user space has cleared `facts` */
    word has_met_ruby;                          /* to explain an empty answer */
    struct {
        word length;
        char text[MOST_NAME_BYTES + sizeof(word)];
    } kernel_name; /* a struct string for the session's own look-ups */

    /* Caches, in which a new entry replaces an old one with the same index. */
    word interpreters[REMEMBERED_INTERPRETERS]; /* where each address space has an interpreter */
    word thread_states[REMEMBERED_THREADS];     /* the PyThreadState of each thread */
    word facts[REMEMBERED_FACTS];               /* hashes, such as those of the notes that were sent */
    struct known_step {
        /* A hash of the process and the address, XORed with the other two. So an entry that another CPU is
         * replacing does not match. */
        word check;
        word step, file_address; /* the union plain_step from a frame there, and its file address */
    } steps[1 << KNOWN_STEP_BITS];

    struct user_file files[MOST_USER_FILES];

    word settled_keys[]; /* MAX_KEYS strings of the greatest length, for symbols_settled_key */
};

#define FRAME_LIST_WORDS(frames) (sizeof(struct frame_list) / sizeof(word) + (frames) + 1)

/* The scratch memory of the routines for stacks, at control.stack_work_offset in each slot. */
struct stack_work {
    word task;                   /* the current task, or one that is being visited */
    word mm, address_space, pid; /* of that task; mm is 0 if there is none to look at */
    word mappings_version; /* changes when the process does or its mappings do; 0 if that cannot be told */
    word steps_salt;       /* changes with that, and with each collection */
    struct user_mapping mapping; /* the mapping that was last found */
    struct hotspot_blob blob;    /* the code at the address that was last located, if it is HotSpot's */
    word last_address;           /* of the area or gap that find_area found */
    word node[32];               /* a copy of a node of the kernel's tree of VMAs */
    struct {
        word key, value, texts;
    } row; /* the row that find_row last found */

    /* The state of loops. */
    struct unwind_cursor cursor;
    union plain_step step;
    struct orc_walk orc;
    word list, source, source_end, limit, position, number, digits, outcome, sink;
    word mount, dentry;
    word function;                     /* the address of the function that fentry probes, or 0 */
    word ends_at_limit;                /* see ENDS_AT_LIMIT */
    word is_user_list_early;           /* LIST_USER stops early, because a file's tables were not ready */
    word located_count;                /* how many frames of LIST_USER have an element of `located` */
    word user_stacks, unmapped_stacks; /* taken in this slot, for -v */

    /* For each enum list_choice: the last FRAME_TAIL made from the list, or 0, and its frames. */
    struct list_tail {
        word frame;
        uint32_t start, count;
    } tails[LIST_SCRATCH + 1];

    struct language_work language;

    /* Caches, in which a new entry replaces an old one with the same index. */
    struct remembered_mapping {
        word version, announcement; /* the mappings_version, and the fact that says that its note was sent */
        struct user_mapping mapping;
    } mappings[REMEMBERED_MAPPINGS];
    struct remembered_rule {
        word hash, rule; /* of a file's key and an address in it, and the union unwind_rule there */
    } rules[REMEMBERED_RULES];

    word kernel[FRAME_LIST_WORDS(MOST_KERNEL_FRAMES)];
    word user[FRAME_LIST_WORDS(MOST_USER_FRAMES)];
    word located[MOST_USER_FRAMES + 1]; /* the file address of each, or 0 */
    struct stack_window window;
    struct note_header scratch_header;
    word scratch[FRAME_LIST_WORDS(MOST_LISTED_FRAMES)];
    struct note_header header;
    word body[(STACK_PIECE_BYTES + MOST_NAME_BYTES) / sizeof(word)];
};
