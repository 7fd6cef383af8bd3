/* What the files that read DWARF share. */
#pragma once

#include "compiler/target/debug_files.h"
#include "compiler/target/debug_info.h"
#include "compiler/target/image.h"
#include "compiler/target/type_record.h"

#include <dwarf.h>
#include <elfutils/libdwfl.h>

/* Addresses here are DWARF's own, unless a name says otherwise. */
struct debug_info {
    Dwfl_Module *module;
    Dwarf *dwarf;
    const char *remedy; /* for DWARF that is there, but cannot be read */
    struct debug_file separate;
    bool is_separate_sought;
    Dwarf_Addr module_bias;  /* what libdwfl adds to DWARF's addresses */
    uint64_t shift;          /* what a code_place adds to them */
    uint64_t lowest_shifted; /* the kernel's per-CPU variables lie below, at offsets that never move */
    VECTOR(struct function_symbol {
        Dwarf_Addr address;
        const char *name;
    }) functions; /* by address */
    struct dictionary types, tagged_types, first_lines;
};

/* One copy of a function's code. */
struct function_instance {
    Dwarf_Die die;
    Dwarf_Die frame; /* the real function that holds it, or itself */
    Dwarf_Addr entry;
};

#define each_child(child, parent)                                                                      \
    for (Dwarf_Die child##_die, *child = dwarf_child(parent, &child##_die) == 0 ? &child##_die : NULL; \
         child; child = dwarf_siblingof(child, child) == 0 ? child : NULL)

enum {
    DEEPEST_DIE = 200 /* damaged DWARF must not overflow the stack */
};

/* NULL if libdwfl cannot read the file. */
Dwfl_Module *open_module(struct image *image, const char *path);
/* Replaces a skeleton with the unit that it stands for, or fails. */
bool open_split_unit(Dwarf_Die *unit);
/* Warns if some of those cannot be read, and drops the DWARF if none can. `path` has the skeletons. */
void check_split_units(struct image *image, const char *path);

/* These follow abstract origins and specifications. */
bool die_flag(Dwarf_Die *die, unsigned attribute);
bool die_number(Dwarf_Die *die, unsigned attribute, Dwarf_Word *number);
bool die_reference(Dwarf_Die *die, unsigned attribute, Dwarf_Die *referred);
bool die_is_named(Dwarf_Die *die, const char *name);
/* Also takes C++'s "shop::Till", whose namespaces must be the innermost ones around the entry. */
bool die_has_scoped_name(Dwarf_Die *die, const char *name);
const char *die_file(Dwarf_Die *die);
bool function_entry(Dwarf_Die *function, Dwarf_Addr *entry);
struct code_place place_of_instance(struct image *image, const struct function_instance *instance);
/* GCC splits a function in two, and may then inline the second part as if the first line called it. */
bool is_second_part(struct image *image, const struct code_place *place);

/* A visitor returns true to end the search, and then so does the search. */
typedef bool die_visitor(Dwarf_Die *die, void *data);
bool visit_units(struct image *image, die_visitor *visit, void *data);
/* At least those units that declare something of that name. */
bool visit_units_mentioning(struct image *image, const char *name, die_visitor *visit, void *data);
/* At least those units that take code from a file which matches the pattern. */
bool visit_units_including(struct image *image, const char *pattern, die_visitor *visit, void *data);
/* What a unit declares outside functions, through namespaces and imports. */
bool visit_declarations(Dwarf_Die *unit, die_visitor *visit, void *data);
bool find_unit_at(struct image *image, Dwarf_Addr address, Dwarf_Die *unit);
/* Whether the pattern matches the path, or its last components. */
bool file_matches(const char *pattern, const char *path);

/* The addresses of the symbols of that name, with those of clones such as "name.isra.0". */
typedef VECTOR(Dwarf_Addr) address_list;
address_list find_symbol_addresses(struct image *image, const char *name, bool only_global);
/* Fails unless just one thread-local variable has that symbol. */
bool find_thread_local_symbol(struct image *image, const char *name, uint64_t *offset);
/* The function symbol there, or "". */
const char *symbol_starting_at(struct image *image, Dwarf_Addr address);
/* Whether the address is of code that is there to be probed: not freed after boot, nor dropped in linking. */
bool is_live_code(struct image *image, Dwarf_Addr address);

/* The type of a variable, a member or a function's result. */
const struct ctype *dwarf_type_of(struct image *image, Dwarf_Die *die);
const struct ctype *dwarf_find_type(struct image *image, enum type_tag tag, const char *name);
/* `file` may be NULL. */
bool dwarf_find_variable(struct image *image, const char *name, const char *file, struct cvariable *variable);

/* Where a variable is evaluated. */
struct program_point {
    struct image *image;
    const struct function_instance *instance; /* NULL for a global */
    Dwarf_Addr address;
    struct view view;
    bool keeps_entry_values;
};

/* The operations, from the variable's location attribute, that hold at the point. */
bool find_location(const struct program_point *point, Dwarf_Die *variable, Dwarf_Attribute *attribute,
                   Dwarf_Op **operations, size_t *count);
/* With its name and type, and as yet without a place. */
struct cvariable describe_variable(struct image *image, Dwarf_Die *die);
struct cvariable *find_variable_named(const cvariable_list *variables, const char *name);
/* Fills in the variable's expression, or why it has none. Its type must be set. */
void locate_variable(const struct program_point *point, Dwarf_Die *die, struct cvariable *variable);
const char *address_expression(struct image *image, Dwarf_Addr address);
/* Where the function's return address lies, or NULL if the file does not say. */
const char *return_address_expression(const struct program_point *point);

bool is_go_place(const struct code_place *place);
/* At a function's start: gives the parameters among the variables the places that the convention does. */
void locate_go_parameters(const struct code_place *place, cvariable_list *variables);
/* At a return instruction: $return, $return2 and so on, and each under its own name if it has one. */
cvariable_list go_results(const struct code_place *place);
