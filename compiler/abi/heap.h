/* The heap: the one block of memory that holds all of a running script's state.
 *
 * It is the only value of a BPF array map, which user space maps too. Handlers in the kernel and the
 * interpreter therefore see the same bytes and run the same routines (runtime/lib) on them. A "ref" is
 * an offset into it. BPF code masks a ref before use, which is all that the verifier needs to see.
 *
 *   0              zeroes     ref 0 reads as 0, "" or an empty statistic: the value of an absent element
 *   HEAP_CONTROL   struct control
 *                  constants, site attributes, globals, locks, struct table     } the initial image
 *                  buckets and entries of arrays, orders of sorted foreach      } start as zeroes
 *   control.slots  SLOTS_PER_CPU slots for each CPU, then the interpreter's     }
 *   2^n            HEAP_SLACK bytes, so that any masked ref has room behind it
 *
 * A slot is the scratch memory of one running handler:
 *
 *   deltas | struct slot | homes of registers | buffers | stack work | error text | match subject | record
 *
 * This header is also compiled for BPF, so it includes only freestanding headers. */
#pragma once

#include "compiler/abi/memory_layout.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef uint64_t word; /* a script's long, or a ref */

enum {
    HEAP_CONTROL = 128,
    HEAP_SLACK = 64 * 1024,
    HEAP_MAX_SIZE = 1 << 28, /* with the slack, it stays below the verifier's limit for an offset */
    SLOTS_PER_CPU = 4,       /* task, soft interrupt, interrupt, NMI */
    MAX_KEYS = 9,
    MOST_PAGE_INS = 64,         /* for one hit of a uprobe */
    PID_LIMIT = 1 << 22,        /* the kernel's PID_MAX_LIMIT */
    MAX_CONTEXT_WORDS = 21,     /* struct pt_regs */
    MAX_EXCHANGE_LENGTH = 8192, /* the most that MAXSTRINGLEN can be */
};

/* The maps of a run. Instructions name them by these indexes into the loader's fd_array. */
enum map_index {
    MAP_HEAP,
    MAP_RING,         /* the ring buffer of records */
    MAP_ENTRY_VALUES, /* hash from struct entry_key to what @entry saved */
    MAP_FORMATS,      /* one struct kernel_formats, frozen: bpf_snprintf takes no other kind of format */
    MAP_PAGES,        /* hash from a number to a struct page (stacks.h) */
    MAP_COUNT,
};

struct kernel_formats {
    char symbol[4], symbol_with_offset[4];
};

struct entry_key {
    word thread_and_handler;
    word site;
    word frame;
};

/* Text holds no NUL and need not end in one. Bytes from `length` up to the next multiple of 8 are zero,
 * so strings hash and compare by words. Storing 0 in `length` empties a string. */
struct string {
    word length;
    char text[];
};

/* The size of a string of at most `capacity` bytes. Writers may zero 8 bytes behind the text. */
#define STRING_SIZE(capacity) (sizeof(struct string) + (((capacity) + 7) & ~(size_t)7) + 8)

/* Routines append text to a "sink": a string's ref with its capacity above it. */
#define SINK(ref, capacity) ((word)(ref) | (word)(capacity) << 32)
#define SINK_REF(sink) ((uint32_t)(sink))
#define SINK_CAPACITY(sink) ((sink) >> 32)

enum run_state {
    STATE_STARTING, /* begin probes run; kernel handlers return at once */
    STATE_RUNNING,
    STATE_EXITING, /* exit(), or the session's own decision */
    STATE_FAILED,  /* more errors than MAXERRORS, or more skipped hits than MAXSKIPPED */
};

/* Everything that is dropped is counted under one of these. */
enum loss {
    LOSS_NO_SLOT,        /* hits skipped: handlers nested deeper than SLOTS_PER_CPU */
    LOSS_LOCK_TIMEOUT,   /* hits skipped: another CPU held the lock too long */
    LOSS_LOCK_NESTED,    /* hits skipped: the interrupted handler on this CPU held the lock */
    LOSS_ENTRY_VALUES,   /* returns skipped: no room for @entry values */
    LOSS_RING_FULL,      /* records lost */
    LOSS_CUT_STRING,     /* strings cut to MAXSTRINGLEN */
    LOSS_CUT_STACK,      /* backtraces cut to MAXBACKTRACE */
    LOSS_USER_MEMORY,    /* values that an address or a fallback stands in for */
    LOSS_KERNEL_NESTED,  /* hits that the kernel skipped */
    LOSS_KERNEL_RETURNS, /* returns that the kernel missed */
    LOSS_DEEP_STACK,     /* backtraces cut to a limit that cannot be raised */
    LOSS_BROKEN_STACK,   /* backtraces cut where the caller could not be found */
    LOSS_TORN_STACK,     /* Ruby backtraces that could not be read to their end */
    LOSS_EARLY_LOOKUP,   /* backtraces cut in a file that was not read yet */
    LOSS_LATE_NAME,      /* names given as handles for that reason */
    LOSS_AMBIGUOUS_ADDRESS,
    LOSS_FILE_TABLE, /* tables that did not fit MAP_PAGES */
    LOSS_COUNT,
};

/* A fault is a format, a place and one argument, and becomes text only if someone looks. */
struct fault {
    word place;  /* index into program.places */
    word format; /* ref of a string with at most one conversion: %s, %d, %#x, or %; before advice,
                    which a catch clause does not get */
    word detail; /* its argument; a string is in the slot's error text */
};

struct control {
    word state; /* enum run_state */

    /* The compiler fills these in. Offsets are from the start of a slot. */
    word slots, slot_size, cpu_count;
    word string_capacity; /* MAXSTRINGLEN - 1 */
    word error_text_offset, match_subject_offset;
    word record_offset, record_capacity; /* of a struct record_header and items; at most HEAP_SLACK */
    word stack_state, stack_work_offset, kernel_offsets; /* see stacks.h */
    word max_errors, max_skipped, max_trylock;           /* -1 for no limit */

    /* The session fills these in. Tapsets read them with __setting("name"). */
    word target, own_pid;
    word tai_offset_ns; /* CLOCK_TAI minus CLOCK_REALTIME */
    word ring_size;
    word frames_withheld; /* by how much kernel.perf_event_max_stack is below MOST_KERNEL_FRAMES */
    word epoch;           /* 0 or 1: which deltas handlers add to (accumulator.h) */
    word routine_result;  /* where program.routine_caller leaves it */

    /* Handlers add to these atomically; they have a cache line away from `state`. */
    _Alignas(64) word errors;
    word losses[LOSS_COUNT];

    /* The first error that found no room in the ring, laid out like the body of an ITEM_FAULT. */
    word has_lost_fault;
    struct {
        struct fault fault;
        word length;
        char text[512];
    } lost_fault;

    struct memory_layout memory_layout; /* filled in before any probe is armed, if a handler needs it */

    /* A struct string: the text that the session and an input or procfs handler pass each other. */
    struct {
        word length;
        char text[MAX_EXCHANGE_LENGTH + sizeof(word)];
    } exchange;
};

#define HEAP_EXCHANGE (HEAP_CONTROL + offsetof(struct control, exchange))

struct slot {
    word busy;          /* claimed by an atomic exchange */
    word record_length; /* bytes of items waiting in the record */
    word record_parts;  /* how many parts of this hit's output were sent already */
    word held_lock;     /* the lock's ref, or 0 */
    word epoch;         /* control.epoch, as it was when the slot was claimed */
    word result;        /* of a fallible routine */
    word state;         /* of the state machine that runs loops and calls */
    word started_ns;    /* under -t */
    word wanted_page;   /* an address in it, from a handler that ends in order to start again; else 0 */
    struct fault fault;
    word keys[MAX_KEYS]; /* for table routines: longs, and refs of strings */
    struct entry_key entry_key;

    /* Routines keep loop state here, since the verifier does not track what the heap holds. */
    word table_work[16];
    word text_work[32];
    word field_work[16];
    word match_work[48]; /* lives from =~ to matched() */
};
