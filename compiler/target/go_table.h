/* The table of functions that the runtime of Go 1.18 and later keeps for its tracebacks. Stripping leaves it
 * in place. */
#pragma once

#include "compiler/target/sections.h"

struct go_table;

struct go_function {
    const char *name;
    uint64_t address, size;
    uint64_t arguments_size; /* on the stack, with results and the room to save registers in */
    bool is_assembly;        /* which may reuse the goroutine's register, and takes arguments on the stack */
    bool switches_stacks;
    const struct go_table *table;
    struct bytes record;
};

bool is_go_file(Elf *elf);
/* NULL if it is missing, or in a form that is not known. */
const struct go_table *read_go_table(struct arena *arena, Elf *elf);

/* By address. Fails behind the last. */
bool go_function_numbered(const struct go_table *table, size_t index, struct go_function *function);
bool go_function_holding(const struct go_table *table, uint64_t address, struct go_function *function);

/* What the table tells of each instruction. */
enum go_fact {
    GO_FRAME_SIZE, /* without the return address */
    GO_FILE,
    GO_LINE,
};

/* Instructions for which a fact has one value. */
struct go_run {
    uint64_t start, end;
    int32_t value;
    struct bytes rest;
    uint64_t limit;
};

/* The result stands before the function's first run. */
struct go_run go_runs(const struct go_function *function, enum go_fact fact);
bool next_go_run(struct go_run *run);
/* For a value of GO_FILE. */
const char *go_file_name(const struct go_function *function, int32_t number);
