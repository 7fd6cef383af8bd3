/* Reads the table of functions (pclntab) that the runtime of Go 1.18 and later keeps for tracebacks. A
 * stripped program still has it. */
#pragma once

#include "compiler/target/sections.h"

struct go_table;

struct go_function {
    const char *name;
    uint64_t address, size;
    uint64_t arguments_size; /* on the stack, including results and the space for spilling registers */
    bool is_assembly;        /* it may overwrite the goroutine register, and takes arguments on the stack */
    bool switches_stacks;
    const struct go_table *table;
    struct bytes record;
};

bool is_go_file(Elf *elf);
/* Returns NULL if the table is missing, or has an unknown format. */
const struct go_table *read_go_table(struct arena *arena, Elf *elf);

/* Functions are numbered in order of address. Fails if the index is past the last. */
bool go_function_numbered(const struct go_table *table, size_t index, struct go_function *function);
bool go_function_holding(const struct go_table *table, uint64_t address, struct go_function *function);

/* The facts that the table records for each instruction. */
enum go_fact {
    GO_FRAME_SIZE, /* without the return address */
    GO_FILE,
    GO_LINE,
    GO_INLINED_CALL, /* an index into the function's tree of inlined calls, or -1 */
};

/* A range of instructions over which a fact has one value. */
struct go_run {
    uint64_t start, end;
    int32_t value;
    struct bytes rest;
    uint64_t limit;
};

/* Returns an iterator over the function's runs. Call next_go_run() to get the first. */
struct go_run go_runs(const struct go_function *function, enum go_fact fact);
bool next_go_run(struct go_run *run);
/* Returns -1 if the fact has no value there. */
int32_t go_value_at(const struct go_function *function, enum go_fact fact, uint64_t address);
/* The file name for a value of GO_FILE. */
const char *go_file_name(const struct go_function *function, int32_t number);

/* Returns the data that holds the functions' trees of inlined calls. It is empty if it cannot be found. */
struct bytes find_go_inline_trees(struct arena *arena, Elf *elf, const struct go_table *table);
/* Returns the name of the innermost function that is inlined at the address, or NULL. Also moves the address
 * to one that has the file, the line and the inlining of that function's call. */
const char *go_inlined_at(const struct go_function *function, struct bytes trees, uint64_t *address);
