/* What the files that name generated code share (compiler/abi/jit.h has the idea). All that they read was
 * written by the traced process, and none of it is trusted. */
#pragma once

#include "compiler/abi/jit.h"
#include "runtime/symbols/inside.h"

/* The methods that are inlined where a compiled method calls another. */
struct call_site {
    word return_address;
    const struct inlined_method {
        const char *name;
        const struct inlined_method *caller; /* NULL if that is the compiled method itself */
    } * innermost;
};

/* A piece of code that a process has had at some time. */
struct code_entry {
    word start, end;
    const char *name;
    uint32_t stamp;    /* from which on it was there; for HotSpot, the only one at which it was */
    bool is_old;       /* it was there before the run began */
    bool shares_stamp; /* a hit with its stamp may have come just before it */
    bool is_doubtful;  /* it was read so long after the hit that it may be other code */
    const struct code_entry *previous; /* in the order of their adding */
    const struct call_site *sites;     /* in order of address */
    size_t site_count;
};

/* A perf map or a jitdump. */
struct code_log {
    int fd; /* -1 until one is found */
    const char *path;
    bool is_jitdump;
    bool has_usable_times;
    bool was_quiet; /* when it was opened, it had not changed since the run began */
    int64_t changed_ns;
    word position;                    /* of the first byte that is not parsed yet */
    word first_size;                  /* when it was opened */
    word last_stamp, replacing_stamp; /* of the newest entry, and of the newest that replaced other code */
    struct stat status;               /* when it was last read */
    char last_bytes[64];              /* those before `position`, by which a rewriting is noticed */
    bool is_in_long_line;
    bool is_buffered;   /* the process writes it in blocks, so its size does not tell the time */
    bool is_unreliable; /* it may lack code that has replaced what it lists */
    bool is_abandoned;  /* it is damaged or too large, and is not read any further */
};

struct jit_runtime {
    const char *file_pattern; /* of a program or library that is part of it */
    const char *name;
    enum warning warning;
    const char *advice; /* how to make it log its code */
};

struct jit_process {
    struct jit_process *next;
    struct arena arena;
    size_t bytes; /* that count against the limit on all processes' entries */
    word space, pid;
    unsigned windows;
    int64_t opened_ns;
    const struct jit_runtime *runtime; /* NULL if it is none that tapster knows */

    const struct code_entry *newest;
    struct word_map buckets; /* the entries that overlap each page of addresses */

    /* Where to look for a log. The directory stays open, so a log that is written at exit can be read. */
    int directory;
    word own_pid; /* as the process sees it */
    uid_t owner;
    int64_t start_time_ns; /* by the wall clock */
    const char *refusal;   /* why a log that was found is not used */
    bool is_jitdump_refused;
    struct code_log log;

    struct hotspot *hotspot;     /* NULL unless it is a JVM whose structures are understood */
    const char *hotspot_failure; /* why they are not */

    struct jit_facts facts;
    uint32_t page; /* of the facts in MAP_PAGES, or 0 */
    bool has_changed;
    int64_t publishing_due_ns;
};

/* code_index.c */
/* Copies the entry and its name. Returns the copy, or NULL if the limit on memory is reached. */
struct code_entry *add_code(struct symbols *symbols, struct jit_process *process, struct code_entry entry);
/* Counts memory against that limit, and returns false if it is reached. */
bool spend_on_code(struct symbols *symbols, struct jit_process *process, size_t bytes);
/* Copies a name into the process's arena, with its control characters replaced. */
const char *copy_code_name(struct jit_process *process, const char *name, size_t length);
bool overlaps_known_code(const struct jit_process *process, word start, word end);
/* Returns the code that a hit with that stamp saw at the address, or NULL. Sets `is_sure` to false if it may
 * have seen other code. */
const struct code_entry *find_code(const struct jit_process *process, word address, word stamp,
                                   bool *is_sure);

/* log_files.c */
/* Notes where the process would keep a perf map. */
void find_log_directory(struct symbols *symbols, struct jit_process *process);
/* Opens the process's perf map or jitdump, if it has one by now. `mapped_dump` is a path to a jitdump that
 * it has mapped, or NULL, and `dump_name` is the path that the process knows that by. */
bool open_code_log(struct symbols *symbols, struct jit_process *process, const char *mapped_dump,
                   const char *dump_name);

/* log_entries.c */
/* Adds the entries that the log has gained. */
void read_code_log(struct symbols *symbols, struct jit_process *process);

/* hotspot_structures.c */
struct hotspot {
    int memory; /* /proc/PID/mem */
    struct hotspot_layout layout;
    word interpreter_queue; /* the address of AbstractInterpreter::_code */
    uint16_t queue_buffer, queue_limit;
    word heaps;        /* the address of a pointer to an array of the heaps of code */
    bool has_one_heap; /* or, in Java 8, to the only one */
    uint16_t array_items, array_length, heap_memory, heap_map, heap_shift, space_start, space_end;
    uint16_t blob_size, nmethod_method, pool_size, symbol_length, symbol_text;
    /* The description of call sites: each is found from a base, which is the blob or a pointer in it. */
    struct hotspot_part {
        int16_t pointer;              /* where the blob has the base, or -1 */
        int16_t offset, short_offset; /* where it has numbers of 32 and 16 bits to add to that, or -1 */
    } sites, sites_end, scopes, methods;
    uint16_t site_size, site_offset, site_scope;
    bool avoids_zero_bytes; /* in the numbers of scopes, from Java 20 on */
};

/* `library` is a path to libjvm.so, whose code at file offset `offset` the process has mapped at `start`.
 * Returns NULL, and sets `why`, if the JVM's structures are not understood. */
struct hotspot *open_hotspot(struct jit_process *process, const char *library, word start, word offset,
                             const char **why);
/* Finds the heaps of code and the interpreter, which a JVM that is starting may not have yet. Returns whether
 * this call found them. */
bool find_hotspot_code(struct hotspot *hotspot);
bool read_hotspot(const struct hotspot *hotspot, word address, void *to, size_t size);
/* A stack_reader for a struct hotspot. */
word hotspot_word(const void *hotspot, word address);

/* hotspot_names.c */
/* Adds an entry for the code at the address, unless the stamp is neither 0 nor that of the code. */
void learn_hotspot_code(struct symbols *symbols, struct jit_process *process, word address, word stamp,
                        bool is_doubtful);
/* Keeps the name of a Method under its method address, if it still has that address. */
void learn_java_method(struct symbols *symbols, struct jit_process *process, word method, word address);

/* jit_processes.c */
/* Reads what the process has logged since the last call, after looking for a log if it had none. */
void refresh_jit_process(struct symbols *symbols, struct jit_process *process);
/* What a frame shows in place of the path of a library. */
const char *module_of_code(const struct jit_process *process);
