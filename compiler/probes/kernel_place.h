/* An address in the kernel's code that can be probed, and what is known of its function. */
#pragma once

#include "compiler/probes/function_copy.h"

struct kernel_place {
    struct image *image;
    const char *function; /* as the source names it */
    const char *symbol;   /* the symbol that starts at the address, or NULL */
    uint64_t address;     /* 0 if the kernel hides it */
    bool is_entry;        /* it is the start of a function */
    bool is_global;
    bool has_namesake; /* another function of the image has the same symbol */

    uint32_t btf_id;                  /* of a function with its name, or 0 */
    const char *btf_misfit;           /* why that BTF may not describe this code; NULL if it does */
    const struct code_place *code;    /* NULL unless DWARF has been asked */
    const struct code_place *head;    /* for a part: `code` of its function's head */
    const struct function_copy *copy; /* NULL unless it is a clone, a part or an inlined copy */
};
