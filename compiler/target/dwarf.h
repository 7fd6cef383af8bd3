/* The declarations that the files which read DWARF share. A DIE is one of DWARF's debugging information
 * entries, and a unit is a compilation unit. */
#pragma once

#include "compiler/target/debug_files.h"
#include "compiler/target/debug_info.h"
#include "compiler/target/image.h"
#include "compiler/target/type_record.h"

#include <dwarf.h>
#include <elfutils/libdwfl.h>

/* An image's open DWARF. Addresses in this header are those in the DWARF, unless a name says otherwise. */
struct debug_info {
    Dwfl_Module *module;
    Dwarf *dwarf;
    const char *remedy; /* what to do about DWARF that exists but cannot be read */
    struct debug_file separate;
    bool is_separate_sought;
    Dwarf_Addr module_bias;  /* what libdwfl adds to DWARF's addresses */
    uint64_t shift;          /* what a code_place adds to DWARF's addresses */
    uint64_t lowest_shifted; /* lower addresses are offsets of per-CPU variables, and are not shifted */
    VECTOR(struct function_symbol {
        Dwarf_Addr address;
        uint64_t size;
        const char *name;
    }) functions; /* by address */
    struct dictionary types, tagged_types, first_lines;
};

/* One copy of a function's code. */
struct function_instance {
    Dwarf_Die die;
    Dwarf_Die frame; /* the function that this copy is inlined into, or else `die` */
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
/* If the unit is a skeleton from -gsplit-dwarf, replaces it with the full unit. Fails if that cannot be
 * read. */
bool open_split_unit(Dwarf_Die *unit);
/* Warns if some split units cannot be read, and drops the DWARF if none can. `path` is the file with the
 * skeletons. */
void check_split_units(struct image *image, const char *path);

/* These read an attribute of a DIE, following DW_AT_abstract_origin and DW_AT_specification. */
bool die_flag(Dwarf_Die *die, unsigned attribute);
bool die_number(Dwarf_Die *die, unsigned attribute, Dwarf_Word *number);
bool die_reference(Dwarf_Die *die, unsigned attribute, Dwarf_Die *referred);
bool die_is_named(Dwarf_Die *die, const char *name);
/* Also accepts a C++ name such as "shop::Till", whose scopes must be the innermost ones around the DIE. */
bool die_has_scoped_name(Dwarf_Die *die, const char *name);
const char *die_file(Dwarf_Die *die);
bool function_entry(Dwarf_Die *function, Dwarf_Addr *entry);
struct code_place place_of_instance(struct image *image, const struct function_instance *instance);
/* Whether the place starts the second part of a function that GCC has split. GCC may inline that part, and
 * then describes it as if the function's first line had called it. */
bool is_second_part(struct image *image, const struct code_place *place);
/* DWARF does not give a function's last line, so this takes the line before the next function in its file. */
int last_line_of(const struct code_place *function);
/* The other addresses at which the same statement or inlined call starts, in the same copy of a function. */
code_place_list find_duplicates(const struct code_place *place);

struct line_table {
    Dwarf_Lines *rows;
    size_t count;
};

/* Reads the table of the unit that holds the place. */
bool read_line_table(const struct code_place *place, struct line_table *table);
Dwarf_Addr row_address(const struct line_table *table, size_t row);
/* The first row at or after the address, or the number of rows. */
size_t first_row_from(const struct line_table *table, Dwarf_Addr address);
typedef VECTOR(size_t) row_list;
/* The rows of one copy of a function, by its address ranges in DWARF's order. A row may be listed twice. */
row_list rows_of_function(struct arena *arena, const struct line_table *table,
                          const struct code_place *function);
struct view view_of_row(const struct line_table *table, size_t row);
/* If the row starts a statement in that file, returns its line, and otherwise 0. */
int statement_line(const struct line_table *table, size_t row, const char *file);

/* A visitor returns true to stop the search, and the visit_ function then returns true too. */
typedef bool die_visitor(Dwarf_Die *die, void *data);
bool visit_units(struct image *image, die_visitor *visit, void *data);
/* Whether a DIE may refer to one in another unit, as after link-time optimization or dwz. */
bool has_references_between_units(struct image *image);
/* Visits at least the units that declare something of that name. */
bool visit_units_mentioning(struct image *image, const char *name, die_visitor *visit, void *data);
/* Visits at least the units that have code from a file which matches the pattern. */
bool visit_units_including(struct image *image, const char *pattern, die_visitor *visit, void *data);
/* Visits what a unit declares outside functions, including the contents of namespaces and imported units. */
bool visit_declarations(Dwarf_Die *unit, die_visitor *visit, void *data);
bool find_unit_at(struct image *image, Dwarf_Addr address, Dwarf_Die *unit);
/* Whether the pattern matches the path, or its last components. */
bool file_matches(const char *pattern, const char *path);

/* The addresses of the symbols of that name, with those of clones such as "name.isra.0". */
typedef VECTOR(Dwarf_Addr) address_list;
address_list find_symbol_addresses(struct image *image, const char *name, bool only_global);
/* Finds a thread-local variable's offset. Fails unless exactly one has that symbol. */
bool find_thread_local_symbol(struct image *image, const char *name, uint64_t *offset);
/* The name of the symbol of the function that DWARF says starts at the address, or "". */
const char *symbol_starting_at(struct image *image, Dwarf_Addr address);
/* Where calls enter the function that DWARF says starts at the address. That may be a few nops earlier. */
Dwarf_Addr called_address(struct image *image, Dwarf_Addr entry);
/* The address at which DWARF describes the place. It has no description of those nops. */
Dwarf_Addr described_address(const struct code_place *place);
/* Whether the code at the address still exists: the kernel has not freed it after boot, and the linker has
 * not dropped it. */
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

/* Finds the operations of the variable's location that apply at the point. */
bool find_location(const struct program_point *point, Dwarf_Die *variable, Dwarf_Attribute *attribute,
                   Dwarf_Op **operations, size_t *count);
/* Returns the variable with its name and type, but without an expression yet. */
struct cvariable describe_variable(struct image *image, Dwarf_Die *die);
struct cvariable *find_variable_named(const cvariable_list *variables, const char *name);
/* Fills in the variable's expression, or why it has none. Its type must be set. */
void locate_variable(const struct program_point *point, Dwarf_Die *die, struct cvariable *variable);
const char *address_expression(struct image *image, Dwarf_Addr address);
/* A script expression for the address of the function's return address, or NULL if the file does not say. */
const char *return_address_expression(const struct program_point *point);

bool is_go_place(const struct code_place *place);
/* At a function's start: locates the parameters among the variables by Go's calling convention. */
void locate_go_parameters(const struct code_place *place, cvariable_list *variables);
/* The results at a return instruction: $return, $return2 and so on. A named result is listed under its name
 * too. */
cvariable_list go_results(const struct code_place *place);
