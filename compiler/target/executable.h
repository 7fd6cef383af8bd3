/* Programs and shared libraries: where their files are, and what they say without DWARF.
 *
 * Addresses are those that the file was linked at. */
#pragma once

#include "compiler/target/kernel.h"
#include "compiler/target/sections.h"

/* The same image for each name of one file; or NULL, with a `why` that names it. */
struct image *target_open_file(struct target *target, const char *path, const char **why);
/* As scripts name a program: a name without a slash is sought in $PATH, a script stands for its interpreter,
 * and a file that the process of -x has mapped is the one that it runs, even if deleted or in a container. */
struct image *target_find_program(struct target *target, const char *name, const char **why);
struct image *target_program_of_process(struct target *target, int pid, const char **why);

struct mapped_file {
    const char *name; /* as the process knows it */
    const char *path; /* that opens it */
    uint64_t start, end, offset;
};

typedef VECTOR(struct mapped_file) mapped_file_list;

/* The code that a process has mapped from files. */
mapped_file_list target_process_files(struct target *target, int pid);
/* The libraries that the dynamic linker would load for a program. Only names and paths are set. */
mapped_file_list image_needed_libraries(struct image *program);
struct image *target_open_mapped(struct target *target, const struct mapped_file *file, const char **why);

struct executable {
    const char *path; /* that opens it, which its name may not */
    Elf *elf;
    GElf_Ehdr header;
    uint64_t inode, size;
    unsigned id; /* from 1, among the files that a script names */
};

const struct executable *image_executable(const struct image *image);
bool image_file_offset(const struct image *image, uint64_t address, uint64_t *offset);
bool image_address_of_offset(const struct image *image, uint64_t offset, uint64_t *address);
bool find_thread_local_segment(const struct image *image, GElf_Phdr *segment);
/* Where a program's thread-local variables start, counted from the thread pointer; 0 for a library. */
int64_t program_thread_local_offset(const struct image *image);
/* NULL unless the file holds them all. */
const void *image_bytes(const struct image *image, uint64_t address, uint64_t size);

struct code_symbol {
    const char *name; /* as in the file, without a version */
    uint64_t address, size;
    bool is_global;
    bool is_indirect; /* it only chooses, at load time, the function that calls go to */
};

typedef VECTOR(struct code_symbol) code_symbol_list;

/* By address, from the file or its debuginfo. Of several names for one, the plainest comes first. */
code_symbol_list image_functions(struct image *image);
const struct code_symbol *function_holding(struct image *image, uint64_t address);
/* A script expression for where a symbol lies in the current process, or NULL unless just one has the name.
 */
const char *symbol_address_expression(struct image *image, const char *name);

/* As C++ and Rust do. */
bool is_mangled(const char *symbol);
/* "shop::Till::add" for a mangled name, and any other without a clone's suffix such as ".isra.0". */
const char *plain_function_name(struct image *image, const char *symbol);
/* Whether a shell pattern matches the name, or the name without some of its leading scopes. */
bool function_name_matches(const char *pattern, const char *name);
