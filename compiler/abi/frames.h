/* How one frame of a stack is encoded in a word, and the lists that hold frames. */
#pragma once

#include "compiler/abi/heap.h"

enum {
    MOST_KERNEL_FRAMES = 127, /* the default of kernel.perf_event_max_stack */
    MOST_USER_FRAMES = 1000,
    MOST_LISTED_FRAMES = MOST_KERNEL_FRAMES + MOST_USER_FRAMES + 2,
    MOST_USER_FILES = 4096,
    VDSO_FILE = 1,    /* the vDSO's file number; 0 means no file */
    METHODS_FILE = 2, /* the file number of method addresses (jit.h) */
    FIRST_CLAIMED_FILE,
};

/* How many frames to ask the kernel for: `depth`, plus those that the tracing itself adds to the stack. */
static inline word frames_to_capture(word depth) {
    const word tracing_frames = 16;
    return depth < MOST_KERNEL_FRAMES - tracing_frames ? depth + tracing_frames : MOST_KERNEL_FRAMES;
}

/* A frame is FRAME_CUT, or has its kind in the top four bits and a number below them. The kinds are chosen so
 * that a plain user or kernel address is a frame as it is. */
enum frame_kind {
    FRAME_USER_ADDRESS,
    FRAME_FILE_ADDRESS,
    FRAME_TEXT,        /* the id of a NOTE_TEXT */
    FRAME_DEFERRED,    /* the id of a NOTE_SNAPSHOT, from which user space finds the remaining frames */
    FRAME_TAIL,        /* the id of a NOTE_TAIL, with the frames that a string had no room for */
    FRAME_INTERPRETED, /* a place in the code of Python or Ruby (languages.h) */
    FRAME_KERNEL_ADDRESS = 15,
};

#define FRAME(kind, number) ((word)(kind) << 60 | FRAME_NUMBER(number))
#define FRAME_KIND(frame) ((word)(frame) >> 60)
#define FRAME_NUMBER(frame) ((word)(frame) << 4 >> 4)
#define FRAME_CUT ((word)-1) /* ends a stack that is incomplete */

/* A FRAME_DEFERRED or a FRAME_TAIL is a "rest": the last item of a list, which stands for all remaining
 * frames. A script sees it in hex among the addresses of a backtrace. Its id starts with a tag, so that it is
 * not confused with a number that the script made. */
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

/* A file address is a file's number and an offset in that file. It means the same in every process. */
#define FILE_ADDRESS(file, offset) FRAME(FRAME_FILE_ADDRESS, ((word)(file) << 40) + (offset))
#define FILE_NUMBER_OF(file_address) ((file_address) >> 40 & (MOST_USER_FILES - 1))
#define FILE_OFFSET_OF(file_address) ((word)(file_address) << 24 >> 24)
#define FILE_OFFSET_MASK FILE_OFFSET_OF(UINT64_MAX)
/* In stack_state.known_mappings: processes have different files at this address. */
#define AMBIGUOUS_FILE_ADDRESS ((word)1)

/* The frames of a stack, innermost first. */
struct frame_list {
    word count;
    word loss; /* if it ends in FRAME_CUT: 1 + the enum loss that says why, until that is counted */
    word frames[];
};

/* A struct string that holds frames in binary instead of their text. `zero` marks it as such, since no real
 * text starts with a NUL. */
struct packed_frames {
    word length;
    word zero;
    word frames[];
};

/* A flag in the limit of unwind_user: do not send a copy of the stack for user space to unwind later, since
 * the caller needs the frames now. */
enum {
    WITHOUT_SNAPSHOT = 1 << 16,
    /* Another such flag: the caller wants no more frames, so a deeper stack does not count as cut. */
    ENDS_AT_LIMIT = 1 << 17,
};

/* The three lists of frames in struct stack_work. */
enum list_choice {
    LIST_KERNEL,
    LIST_USER,
    LIST_SCRATCH,
};

/* Where the kernel's capture of its stack starts. */
enum capture_site {
    CAPTURED_AT_REGISTERS, /* at the probed instruction */
    CAPTURED_IN_HANDLER,   /* in the BPF program, so the first frames are those of the tracing */
    CAPTURED_ON_RETURN,    /* in the BPF program too, after the probed function has returned */
};
