/* Runs the routines of runtime/lib for unit tests, natively or in BPF, on a heap like a script's.
 *
 * BPF runs on demand and attaches to nothing, but needs root. */
#pragma once

#include "compiler/abi/record.h"
#include "compiler/bpf/link.h"
#include "runtime/lib/lib.h"
#include "runtime/load/load.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum {
    HARNESS_HEAP_SIZE = 1 << 23,
    HARNESS_RING_SIZE = 1 << 16,
    HARNESS_STRING_CAPACITY = 511,
    HARNESS_RECORD_CAPACITY = 2048,
};

struct harness_record {
    struct record_header header;
    const char *items;
    size_t size; /* of the items */
};

extern struct harness {
    bool in_bpf;            /* where RUN runs a routine; kernel-only ones always run in BPF */
    size_t string_capacity; /* for linking; a test may change it before it loads anything */
    word slot;              /* belongs to no CPU */
    struct arena arena;
    struct maps maps;
    VECTOR(struct harness_record) records;
} harness;

/* Fixtures for cmocka. Each test gets a fresh heap, in STATE_RUNNING. */
int harness_open_native(void **state);
int harness_open_bpf(void **state);
int harness_close(void **state);

#define NATIVE_TEST(test) \
    { #test " (native)", test, harness_open_native, harness_close, NULL }
#define BPF_TEST(test) \
    { #test " (BPF)", test, harness_open_bpf, harness_close, NULL }
#define TEST_IN_BOTH(test) NATIVE_TEST(test), BPF_TEST(test)

/* Each returns a ref. New memory is zeroed. */
word harness_alloc(size_t size);
word harness_copy(const void *bytes, size_t size);
word harness_string(const char *text);
/* An empty string, as a sink. */
word harness_sink(size_t capacity);
/* The text of a string or a sink, after checking the zeroes behind it. */
const char *harness_text(word ref);

/* Returns its number. */
int harness_stay_on_this_cpu(void);
/* Uses up the heap's part of the pool, so that all that a new slot takes from it is far. */
void harness_use_far_memory(void);

/* RUN(table_find, shape, table) passes the slot first. */
#define RUN(routine, ...) harness_run(ROUTINE_##routine, (const word[5]){harness.slot, __VA_ARGS__})
word harness_run(enum routine_id routine, const word arguments[5]);

/* Adds what waits in the ring to harness.records, and returns how many that holds. */
size_t harness_read_records(void);

/* Whether only a handler's first function calls the routine, which then has six frames instead of four. */
bool is_called_only_at_entry(enum routine_id routine);
/* Links a program that calls the routine, having used all the frames and stack that lib.h
 * allows generated code. */
struct bytecode harness_caller(enum routine_id routine);
/* Links a program of one function. */
struct bytecode harness_link(const struct bpf_insn *instructions, size_t count);
/* Returns the program's descriptor, or fails the test with the end of the verifier's log. */
int harness_load(const struct bytecode *bytecode, const struct load_request *request);
