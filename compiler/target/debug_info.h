/* What DWARF adds for any image: source files and lines, inlined code, labels and local variables.
 *
 * An image's DWARF is opened on first use, and a search reads only the units that can hold what it seeks. */
#pragma once

#include "compiler/target/target.h"

/* Looks for DWARF in the file itself and under /usr/lib/debug, and checks the build id. */
bool image_has_dwarf(struct image *image);
/* What to do about a program's missing DWARF: "install the debuginfo of /bin/ls". */
const char *image_dwarf_remedy(struct image *image);

struct line_range {
    int first, last;
};

/* "function@file:lines", of which only the function is required. */
struct source_pattern {
    const char *function, *file; /* shell patterns; the file is NULL if there is none */
    VECTOR(struct line_range) lines;
    bool lines_are_relative; /* the lines count from the function's first line */
};

/* Returns NULL, or what is wrong with the text. */
const char *parse_source_pattern(struct arena *arena, const char *text, struct source_pattern *pattern);

/* Optimized code may have several statements at one address. GCC's "view" number says which one is meant. */
struct view {
    bool is_known;
    uint64_t number;
};

/* One chain of calls that leads to a callee, as the return addresses on the stack, innermost first. */
struct call_path {
    uint64_t return_address;
    const struct call_path *outer;
};

/* An address in the traced code where a probe can go, and what DWARF says about it. */
struct code_place {
    struct image *image;
    /* For the kernel and modules, the address at run time. For a program or library, the address as
     * linked. */
    uint64_t address;
    struct view view;
    const char *function, *file;
    int line;
    const char *label;
    bool is_entry;    /* it is the first instruction of a function that is not inlined */
    bool is_inlined;  /* within an inlined copy of the function */
    bool is_external; /* the function is not static */
    /* The caller sets this if its site has an entry site, so that variables may use @entry for registers
     * that the function has since overwritten. */
    bool keeps_entry_values;
    const struct function_instance *instance;
    /* For a callee: a hit counts only if it came by one of these paths. An empty list or a NULL path accepts
     * every hit. */
    VECTOR(const struct call_path *) call_paths;
};

typedef VECTOR(struct code_place) code_place_list;

enum instance_kind {
    INSTANCES_CALLED = 1 << 0,
    INSTANCES_INLINED = 1 << 1,
};

/* Finds the start of each copy of the matching functions, and its duplicates. `kinds` is a set of enum
 * instance_kind. A line in the pattern selects the function that contains it. This and the next three
 * functions find nothing in an image without DWARF. */
code_place_list find_function_places(struct image *image, const struct source_pattern *pattern,
                                     unsigned kinds);
/* Finds every copy of the functions' code, including the split-off part of a function whose start was
 * inlined. */
code_place_list find_function_bodies(struct image *image, const struct source_pattern *pattern);
/* Finds the first instruction of each of the pattern's lines, in each copy. With `nearest`, a line without
 * code is replaced by the closest line of the same function that has code. */
code_place_list find_statement_places(struct image *image, const struct source_pattern *pattern,
                                      bool nearest);
code_place_list find_label_places(struct image *image, const struct source_pattern *pattern,
                                  const char *label);

struct callee_query {
    const char *pattern;
    int64_t levels; /* 2 adds the callees' callees */
    unsigned kinds;
    bool takes_any_caller;
};

struct callees {
    code_place_list places;
    /* A callee that was left out because a tail call reaches it, which leaves no return address to test. */
    const char *jumped_to;
    bool are_too_many;
};

/* Finds the functions of the same image that the callers call directly. */
struct callees find_callees(const code_place_list *callers, const struct callee_query *query);

/* Finds the function that starts at the address. */
bool find_place_at(struct image *image, uint64_t address, struct code_place *place);
/* Finds the place of any instruction. Its function is the innermost one, which may be inlined. */
bool find_place_holding(struct image *image, uint64_t address, struct code_place *place);
/* Like find_place_holding, but takes an address in vmlinux, which differs from the address at run time. */
bool find_place_linked_at(struct image *image, uint64_t address, struct code_place *place);
/* Whether the line table has a row for the place, which proves that an instruction starts there. */
bool starts_statement(const struct code_place *place);

/* "function@file:line", as pp() gives it. */
const char *code_place_text(const struct code_place *place);

/* Parameters and then locals, as expressions over the "registers" context at the place. */
cvariable_list code_place_variables(const struct code_place *place);
/* `arguments` has a script expression for each argument that the whole function gets in a register. This
 * fills in those that are NULL, where DWARF knows them. */
void code_place_arguments(const struct code_place *place, const char **arguments);
/* $return, in the "registers" context after the function. Fails if it returns nothing. */
bool code_place_result(const struct code_place *place, struct cvariable *result);
/* Like code_place_result, but also for Go, which has several results that are read at a return
 * instruction. */
cvariable_list code_place_results(const struct code_place *place);
/* A script expression for the address of the return address of the function that contains the place, or
 * NULL. */
const char *code_place_frame(const struct code_place *place);
/* The start address of the function that contains the place, or 0 if it is not known. */
uint64_t code_place_function_start(const struct code_place *place);
/* Finds the place after the prologue of an unoptimized function, whose variables are valid only from there.
 * Fails for other code. */
bool find_place_after_prologue(const struct code_place *function, struct code_place *place);
/* A global or static variable that the place's source file can see. */
bool code_place_global(const struct code_place *place, const char *name, struct cvariable *variable);
