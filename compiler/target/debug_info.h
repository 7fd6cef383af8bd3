/* What DWARF adds for any image: source files and lines, inlined code, labels and local variables.
 *
 * An image's DWARF is opened on first use, and a search reads only the units that can hold what it seeks. */
#pragma once

#include "compiler/target/target.h"

/* Looks for it in the file itself and under /usr/lib/debug, and checks the build id. */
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
    bool lines_are_relative; /* to the function's first */
};

/* Returns NULL, or what is wrong with the text. */
const char *parse_source_pattern(struct arena *arena, const char *text, struct source_pattern *pattern);

/* Which of the statements at one address is meant. */
struct view {
    bool is_known;
    uint64_t number;
};

/* The return addresses on the stack when a callee was reached in one way, innermost first. */
struct call_path {
    uint64_t return_address;
    const struct call_path *outer;
};

struct code_place {
    struct image *image;
    /* In the running kernel; or as the file was linked. */
    uint64_t address;
    struct view view;
    const char *function, *file;
    int line;
    const char *label;
    bool is_entry;    /* where a call arrives, with the return address on top of the stack */
    bool is_inlined;  /* within an inlined copy of the function */
    bool is_external; /* the function is not static */
    /* The caller sets this if its site has an entry site, so that variables may use @entry for registers
     * that the function has since overwritten. */
    bool keeps_entry_values;
    const struct function_instance *instance;
    /* If there are any, only a hit by one of them counts. NULL is the path that every hit takes. */
    VECTOR(const struct call_path *) call_paths;
};

typedef VECTOR(struct code_place) code_place_list;

enum instance_kind {
    INSTANCES_CALLED = 1 << 0,
    INSTANCES_INLINED = 1 << 1,
};

/* The start of each copy of the matching functions, of the kinds asked for. Lines select the function that
 * holds them. These four find nothing in an image without DWARF. */
code_place_list find_function_places(struct image *image, const struct source_pattern *pattern,
                                     unsigned kinds);
/* Every copy of their code, even what remains of a function whose start was inlined. */
code_place_list find_function_bodies(struct image *image, const struct source_pattern *pattern);
/* The first instruction of each of the lines, in each copy. With `nearest`, a line that has no code stands
 * for the closest one in its function that has. */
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
    const char *jumped_to; /* one that a tail call reaches, which leaves no return address to know it by */
    bool are_too_many;
};

/* What the callers call by name within their image. */
struct callees find_callees(const code_place_list *callers, const struct callee_query *query);

/* The function that starts at an address. */
bool find_place_at(struct image *image, uint64_t address, struct code_place *place);
/* The instruction at an address, within its innermost function. */
bool find_place_holding(struct image *image, uint64_t address, struct code_place *place);
/* The same for an address in the kernel's file, which is not where the kernel runs. */
bool find_place_linked_at(struct image *image, uint64_t address, struct code_place *place);
/* Whether the line table has a row for the place, which proves that an instruction starts there. */
bool starts_statement(const struct code_place *place);

/* "function@file:line", as pp() gives it. */
const char *code_place_text(const struct code_place *place);

/* Parameters and then locals, as expressions over the "registers" context at the place. */
cvariable_list code_place_variables(const struct code_place *place);
/* $return, in the "registers" context after the function. Fails if it returns nothing. */
bool code_place_result(const struct code_place *place, struct cvariable *result);
/* The same for any language: Go has several results, read at a return instruction. */
cvariable_list code_place_results(const struct code_place *place);
/* An expression for where the return address of the function that holds the place lies, or NULL. */
const char *code_place_frame(const struct code_place *place);
/* Where that function starts; the address is 0 if that is not known. */
uint64_t code_place_function_start(const struct code_place *place);
/* Unoptimized code has its variables in place only after its prologue. Fails for other code. */
bool find_place_after_prologue(const struct code_place *function, struct code_place *place);
/* A global or static variable that the place's source file can see. */
bool code_place_global(const struct code_place *place, const char *name, struct cvariable *variable);
