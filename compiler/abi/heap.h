/* The heap: the one block of memory that holds a running script's state, except what its arrays grow into.
 *
 * It is the only value of a BPF array map, which user space maps too. Handlers in the kernel and the
 * interpreter therefore see the same bytes and run the same routines (runtime/lib) on them. A "ref" is
 * an offset into it. BPF code masks a ref before use, which shows the verifier that it is in range.
 *
 *   0              zeroes     ref 0 reads as 0, "" or an empty statistic: the value of an absent element
 *   HEAP_CONTROL   struct control
 *   HEAP_POOL      struct pool
 *                  constants, site attributes, scalar globals, shapes of tables    the initial image
 *                  locks, struct table, directories of shards                      start as zeroes
 *   control.slots  the slots of kernel handlers, then the interpreter's
 *                  the start of the pool (pool.h)
 *   2^n            HEAP_SLACK bytes, so that an access at any masked ref stays within the map
 *
 * A slot is the scratch memory of one running handler:
 *
 *   deltas         two halves (accumulator.h); the slot's ref points just after them
 *   struct slot
 *   homes          where the registers of the IR are kept in memory
 *   buffers        the handler's strings and other temporary values
 *   stack work     a struct stack_work (stacks.h), if the script takes stacks
 *   copies         of a shard and of two entries, when the originals are in segments (pool.h)
 *   error text     the string of the current fault
 *   match subject  the string that =~ last matched
 *   record         the output of the hit so far (record.h)
 *
 * Each CPU that runs handlers gets a home slot. A handler finds that slot taken if it has interrupted or
 * preempted another handler. It then tries SPARE_WINDOW of the spare slots, which neighbouring CPUs share.
 *
 * This header is also compiled for BPF, so it includes only freestanding headers. */
#pragma once

#include "compiler/abi/memory_layout.h"
#include "compiler/arch/machine.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef uint64_t word; /* a script's long, or a ref */

enum {
    HEAP_CONTROL = 128,
    HEAP_SLACK = 64 * 1024,
    HEAP_MAX_SIZE = 1 << 28, /* with the slack, it stays below the verifier's limit for an offset */
    SPARE_WINDOW = 16,
    MAX_KEYS = 9,
    MOST_PAGE_INS = 64,  /* how many pages one hit of a uprobe may fault in */
    PID_LIMIT = 1 << 22, /* the kernel's PID_MAX_LIMIT */
    MAX_CONTEXT_WORDS = REGISTER_WORDS,
    MAX_EXCHANGE_LENGTH = 8192, /* the most that MAXSTRINGLEN can be */
};

/* The maps of a run. Instructions name them by these indexes into the loader's fd_array. */
enum map_index {
    MAP_HEAP,
    MAP_RING,     /* the ring buffer of records */
    MAP_SEGMENTS, /* array of the array maps that the pool has grown by */
    MAP_BELL,     /* a ring that carries nothing, but wakes the thread that adds segments */
    MAP_FORMATS,  /* one struct kernel_formats, frozen: bpf_snprintf takes no other kind of format */
    MAP_PAGES,    /* hash from a number to a struct page (file_tables.h) */
    MAP_COUNTERS, /* perf events, by COUNTER_INDEX (counters.h) */
    MAP_THREAD_COUNTS,
    MAP_COUNT,
};

struct kernel_formats {
    char symbol[4], symbol_with_offset[4];
};

/* A script's string. `text` holds no NUL and need not end in one. Bytes from `length` up to the next multiple
 * of 8 are zero, so strings hash and compare by words. Storing 0 in `length` empties a string. */
struct string {
    word length;
    char text[];
};

/* The size of a string of at most `capacity` bytes. Writers may zero 8 bytes after the text. */
#define STRING_SIZE(capacity) (sizeof(struct string) + (((capacity) + 7) & ~(size_t)7) + 8)

/* Routines append text to a "sink": a word with a string's ref, and its capacity in the upper half. */
#define SINK(ref, capacity) ((word)(ref) | (word)(capacity) << 32)
#define SINK_REF(sink) ((uint32_t)(sink))
#define SINK_CAPACITY(sink) ((sink) >> 32)

enum run_state {
    STATE_STARTING, /* begin probes run; kernel handlers return at once */
    STATE_RUNNING,
    STATE_EXITING, /* exit(), or the session's own decision */
    STATE_FAILED,  /* more errors than MAXERRORS, or more skipped hits than a given MAXSKIPPED */
};

/* Everything that is dropped is counted under one of these. */
enum loss {
    LOSS_NO_SLOT,           /* hits skipped: no slot was free */
    LOSS_LOCK_TIMEOUT,      /* hits skipped: another CPU held the lock too long */
    LOSS_LOCK_NESTED,       /* hits skipped: a handler on this CPU held the lock, and deferring failed */
    LOSS_ENTRY_VALUES,      /* returns skipped: no room for @entry values */
    LOSS_RING_FULL,         /* records lost */
    LOSS_CUT_STRING,        /* strings cut to MAXSTRINGLEN */
    LOSS_CUT_STACK,         /* backtraces cut to MAXBACKTRACE */
    LOSS_USER_MEMORY,       /* unreadable values, replaced by their address or a fallback */
    LOSS_KERNEL_NESTED,     /* hits that the kernel skipped */
    LOSS_KERNEL_RETURNS,    /* returns that the kernel missed */
    LOSS_DEEP_STACK,        /* backtraces cut to a limit that cannot be raised */
    LOSS_BROKEN_STACK,      /* backtraces cut where the caller could not be found */
    LOSS_TORN_STACK,        /* stacks of Python or Ruby that could not be read to their end */
    LOSS_EARLY_LOOKUP,      /* backtraces cut in a file whose tables were not ready */
    LOSS_LATE_NAME,         /* hits ended because they needed a name or a frame from such a file */
    LOSS_AMBIGUOUS_ADDRESS, /* look-ups of an address at which processes have different files */
    LOSS_FILE_TABLE,        /* tables that did not fit MAP_PAGES */
    LOSS_NO_DESCRIPTOR,     /* files that could not be opened for their tables */
    LOSS_NO_MEMORY,         /* hits skipped: the pool had not grown in time */
    LOSS_SEMAPHORE,         /* USDT semaphores that could not be raised in a new process */
    LOSS_NO_OWNER,          /* hits left out of a confined run, as the kernel does not say whose they are */
    LOSS_32BIT_STACK,       /* backtraces cut because the architecture's 32-bit code cannot be unwound */
    LOSS_COUNT,
};

/* A fault is a run-time error of the script. It is kept as a location, a format and one argument, and is
 * formatted only if it is reported or a catch clause takes its message. */
struct fault {
    word location; /* index into program.fault_locations */
    word format;   /* ref of a string with at most one conversion: %s, %d or %#x. Any text after "%;" is
                      advice for the user, which a catch clause does not get. */
    word detail;   /* the argument; a string argument is in the slot's error text */
};

/* The upper 32 bits of control.epoch count how often the deltas were swapped or the gate was closed. The
 * lower 32 are the offset of the half of the deltas that handlers add to (accumulator.h). */
#define EPOCH_STEP ((word)1 << 32)
#define EPOCH_HALF(epoch) ((uint32_t)(epoch))
/* In slot.epoch, for a hit that waits at the gate. It has done nothing yet, and will read the epoch again. */
#define EPOCH_AT_GATE UINT64_MAX

struct cpu_slots {
    uint32_t first_try; /* the slot that generated code tries: `home`, or HEAP_NO_SLOT to force slot_claim */
    uint32_t home;      /* the ref of the CPU's home slot, or 0 before its first hit */
};

/* The state and settings of the whole run, at HEAP_CONTROL. */
struct control {
    word state; /* enum run_state */
    word epoch;
    word gate; /* a lock word (locks.h) */

    /* The compiler fills these in. Offsets are from the start of a slot. */
    word slots, slot_size;
    word home_count, slot_count; /* the home slots come first; the interpreter's is not counted */
    word cpu_slots, cpu_mask;    /* ref of a struct cpu_slots for each possible CPU */
    word entry_values_shape;     /* see locks.h */
    word string_capacity;        /* MAXSTRINGLEN - 1 */
    word error_text_offset, match_subject_offset;
    word shard_copy_offset, entry_copy_offsets[2]; /* for copies of data in segments (pool.h) */
    word record_offset, record_capacity; /* of a struct record_header and items; at most HEAP_SLACK */
    word stack_state, stack_work_offset, kernel_offsets, orc_tables; /* see stacks.h */
    word max_errors, max_skipped, max_trylock;                       /* -1 for no limit */
    word overload_interval_ns, overload_threshold_ns;                /* a threshold of -1 is no limit */

    /* The session fills these in. Tapsets read them with __setting("name"). */
    word target, own_pid, own_uid;
    word tai_offset_ns; /* CLOCK_TAI minus CLOCK_REALTIME */
    word ring_size;
    word page_shift, user_address_mask;
    word frames_withheld; /* by how much kernel.perf_event_max_stack is below MOST_KERNEL_FRAMES */
    word routine_result;  /* where program.routine_caller stores its result */

    /* Handlers add to these atomically; they are kept off the cache line of `state`. */
    _Alignas(64) word errors;
    word losses[LOSS_COUNT];
    word homes_given; /* how many home slots CPUs have taken */
    word no_slot;     /* always set, so that HEAP_NO_SLOT looks like a slot that is busy */

    /* Why a handler ended the run, if one did. */
    word has_endless_hit; /* a deferred hit ran out of steps */
    struct {
        word spent_ns, elapsed_ns, cpu;
    } overload;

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

#define HEAP_NO_SLOT (HEAP_CONTROL + offsetof(struct control, no_slot))
#define HEAP_GATE (HEAP_CONTROL + offsetof(struct control, gate))
#define HEAP_POOL (HEAP_CONTROL + sizeof(struct control))

/* slot.state: the next state of the state machine that runs a handler's loops and calls. */
enum machine_state {
    MACHINE_DONE,
    MACHINE_SKIPPED,
    MACHINE_DEFERRED,
    MACHINE_FIRST_STATE,
};

/* A lock that a handler holds, and the shard that it guards (locks.h). */
struct hold {
    word lock;       /* the ref of the lock word, or 0 */
    word free_value; /* what to store in the lock word to release it */
    word shard;      /* the ref of the shard or of its copy; always within the heap */
    word far_shard;  /* if `shard` is a copy: the ref of the original, with its size in the upper half */
};

/* The state of a handler that is waiting for a lock. */
struct wait {
    word lock, group, index;           /* the lock of a shard is found by its group and index */
    word has_passed_gate, is_over;     /* is_over: the handler has got the lock */
    word obstacle, owner;              /* the ref of the busy lock or gate, and the slot that held it */
    word spins, handovers, started_ns; /* handovers: how often the lock word changed during the wait */
};

/* A deferred hit: one that has interrupted the holder of its lock. That handler, the "runner", runs the rest
 * of the hit before it unlocks (locks.h). */
struct deferral {
    word state, task; /* where its state machine resumes, and the task in which it fired */
    word next;        /* the slot of the next deferred hit in the list */
    word runner;      /* the runner's slot, once the hit has resumed */

    /* In the runner's slot: the hits that wait, the one that it is running, and how many it has run. */
    word queue, current, count;
};

/* How much of its CPU's time the handlers in a slot take (runtime/lib/overload.c). */
struct meter {
    int64_t untimed_hits; /* hits left until one is timed; negative during the timed hit */
    word weight;          /* how many untimed hits the timed one also stands for */
    word started_ns, interval_start_ns, spent_ns;
    word times_every_hit;
};

enum {
    TASK_NAME_WORDS = 2
};

/* The name of the last task that a handler in a slot has asked for. */
struct task_name {
    word raw[TASK_NAME_WORDS];        /* as in the task, with anything after the NUL */
    word string[1 + TASK_NAME_WORDS]; /* a struct string */
};

struct slot {
    word busy;          /* claimed by an atomic exchange */
    word cpu;           /* the CPU that claimed the slot */
    word epoch;         /* control.epoch, as it was before the hit added to any delta */
    word record_length; /* bytes of items waiting in the record */
    word record_parts;  /* how many parts of this hit's output were sent already */
    word result;        /* of a routine that can fail (routine.h) */
    word state;         /* enum machine_state, or a later state */
    word started_ns;    /* when the hit started, with -t */
    word wanted_page;   /* a user address to fault in before the handler runs again, or 0 */
    struct hold globals;
    struct meter meter;
    word room, room_end; /* what is left of the slot's chunk of the pool */
    word spare_pages;    /* a list, for the sketches among the slot's deltas (sketch.h) */
    word last_sequence;  /* of the last entry that this slot added to a table with is_timed */
    word own_lock;       /* a lock word for a handler that only has to pass the gate */
    word tally;          /* the ref of the struct tally of a handler that had to wait */
    word skip_cause;     /* enum loss: why a routine did not get a lock */
    struct fault fault;
    word keys[MAX_KEYS]; /* for table routines: longs, and refs of strings */

    struct task_name task_name;
    struct wait wait;
    struct deferral deferral;
    struct hold entry_values;
    word entry_shard_copy[8];

    /* Routines keep loop state here, since the verifier does not track what the heap holds. */
    word table_work[16];
    word text_work[32];
    word field_work[16];
    word match_work[48]; /* lives from =~ to matched() */
};
