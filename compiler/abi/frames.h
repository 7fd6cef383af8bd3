/* How one frame of a stack is encoded in a word, and the lists that hold frames. */
#pragma once

#include "compiler/abi/heap.h"

enum {
    MOST_KERNEL_FRAMES = 127, /* the default of kernel.perf_event_max_stack */
    MOST_USER_FRAMES = 1000,
    MOST_LISTED_FRAMES = MOST_KERNEL_FRAMES + MOST_USER_FRAMES + 2,
    MOST_USER_FILES = 4096,
    VDSO_FILE = 1, /* 0 is no file */
};

/* Room for a stack of that depth, and for the frames of the tracing itself. */
static inline word frames_to_capture(word depth) {
    const word tracing_frames = 16;
    return depth < MOST_KERNEL_FRAMES - tracing_frames ? depth + tracing_frames : MOST_KERNEL_FRAMES;
}

/* A frame is an address, FRAME_CUT, or one of these in the top four bits and a number below. */
enum frame_kind {
    FRAME_USER_ADDRESS,
    FRAME_FILE_ADDRESS,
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
#define REST_HASH_BITS 52
#define REST_ID(hash) ((word)REST_TAG << REST_HASH_BITS | (word)(hash) >> (64 - REST_HASH_BITS))
#define TAIL_PREFIX (FRAME(FRAME_TAIL, REST_ID(0)) >> REST_HASH_BITS) /* the bits above the hash */
enum {
    REST_TEXT_LENGTH = sizeof "0xffffffffffffffff" - 1
};

static inline bool is_rest(word frame) {
    return (FRAME_KIND(frame) == FRAME_DEFERRED || FRAME_KIND(frame) == FRAME_TAIL) &&
           FRAME_NUMBER(frame) >> REST_HASH_BITS == REST_TAG;
}

#define FILE_ADDRESS(file, offset) FRAME(FRAME_FILE_ADDRESS, ((word)(file) << 40) + (offset))
#define FILE_NUMBER_OF(file_address) ((file_address) >> 40 & (MOST_USER_FILES - 1))
#define FILE_OFFSET_OF(file_address) ((word)(file_address) << 24 >> 24)
#define FILE_OFFSET_MASK FILE_OFFSET_OF(UINT64_MAX)
#define AMBIGUOUS_FILE_ADDRESS ((word)1) /* in stack_state.known_mappings */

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
