/* How handlers and runtime/symbols refer to code that a process has generated at run time.
 *
 * Such code is in no file. So each aligned "window" of a process's addresses that holds some is given a file
 * number, and its code has file addresses like any other.
 *
 * A runtime frees code and puts other code at the same address, so the file address also carries a "stamp"
 * that says which code was there at the time of the hit:
 *
 *   - For a runtime that logs its code in a perf map or a jitdump, the stamp tells how long the log was. The
 *     runtime logs code before it runs it, so this orders the hit among the entries without any clock.
 *   - For HotSpot, the stamp is the id of the compilation, which the handler reads from the code's header.
 *
 * The stamp 0 means that the time is not known. */
#pragma once

#include "compiler/abi/frames.h"

enum {
    JIT_WINDOW_BITS = 26,
    WIDE_OFFSET_BITS = 48,
    LAST_STAMP = (1 << (WIDE_OFFSET_BITS - JIT_WINDOW_BITS)) - 1,
    MOST_CODE_HEAPS = 3,
};

#define JIT_WINDOW_BYTES ((word)1 << JIT_WINDOW_BITS)

/* A wide offset also uses the eight bits of a file address that lie above the file's number. */
static inline word with_wide_offset(word file_address, word offset) {
    return file_address | FILE_OFFSET_OF(offset) | (offset >> 40 & 0xff) << 52;
}

static inline word wide_offset_of(word file_address) {
    return FILE_OFFSET_OF(file_address) | (file_address >> 52 & 0xff) << 40;
}

static inline word with_stamp(word file_address, word stamp) {
    return with_wide_offset(file_address, stamp << JIT_WINDOW_BITS);
}

static inline word stamp_of(word file_address) {
    return wide_offset_of(file_address) >> JIT_WINDOW_BITS;
}

/* All the methods that HotSpot interprets run the same machine code, so the address of such a frame says
 * nothing. A stack has a "method address" in its place: a tag that no real address has, and a hash that
 * identifies the method. The hash ends in the bits 10, so that it survives the adding or subtracting of 1. */
#define METHOD_TAG ((word)0xff << WIDE_OFFSET_BITS)

static inline word method_address(word hash) {
    return METHOD_TAG | (hash << (64 - WIDE_OFFSET_BITS) >> (64 - WIDE_OFFSET_BITS) & ~(word)3) | 2;
}

static inline bool is_method_address(word address) {
    return address >> WIDE_OFFSET_BITS == METHOD_TAG >> WIDE_OFFSET_BITS;
}

static inline word file_address_of_method(word address) {
    return with_wide_offset(FILE_ADDRESS(METHODS_FILE, 0), address);
}

/* Where HotSpot's code is, and the offsets of members of its structures, as the JVM itself describes them. */
struct hotspot_layout {
    struct code_heap {
        word start, end;
        word segment_map; /* a byte for each segment: how far back its block starts */
    } heaps[MOST_CODE_HEAPS];
    word interpreter_start, interpreter_end;
    uint16_t segment_shift, block_header_size;
    /* In a CodeBlob, the header of any piece of code. An nmethod is the CodeBlob of a compiled method. */
    uint16_t blob_name, blob_frame_size, blob_frame_complete, blob_code, nmethod_id;
    uint16_t has_code_pointer; /* blob_code holds an address, and not a 32-bit offset from the blob */
    /* The way from a Method to its name, and to that of its class. */
    uint16_t method_constants, constants_pool, constants_name_index, pool_class, class_name;
};

/* What a handler knows of a process that generates code. It is a page in MAP_PAGES. */
struct jit_facts {
    word log_size;                 /* the kernel's address of the log's i_size, or 0 */
    word first_size, size_shift;   /* for stamp_for_size */
    word known_size, known_stamp;  /* the stamp to use at that size; it changes only when code is replaced */
    word tabled_stamp;             /* the stamp for which the windows' tables of symbols were made, or 0 */
    struct hotspot_layout hotspot; /* zero unless the process is a HotSpot JVM */
};

static inline word stamp_for_size(const struct jit_facts *facts, word size) {
    word steps = (size - facts->first_size) >> facts->size_shift % 64;
    return steps < LAST_STAMP ? steps + 1 : 0;
}

/* A piece of HotSpot's code, as the unwinder sees it. */
struct hotspot_blob {
    enum blob_kind {
        BLOB_NONE,
        BLOB_METHOD,
        BLOB_INTERPRETER,
        BLOB_ADAPTER, /* it rearranges the stack between interpreted and compiled code */
        BLOB_STUB,
    } kind;
    uint32_t stamp;
    word start;
};
