/* Programs and shared libraries: finding their files, and reading what they hold apart from DWARF.
 *
 * Addresses are those that the file was linked at. */
#pragma once

#include "compiler/target/kernel.h"
#include "compiler/target/sections.h"

/* Opens a program or library. All names of one file give the same image. On failure, returns NULL and sets
 * `why` to a message that names the file. */
struct image *target_open_file(struct target *target, const char *path, const char **why);
/* As target_open_file, for a path that the user wrote. It may mean a file in another root (root.h). */
struct image *target_open_named(struct target *target, const char *path, const char **why);
/* The processes whose mapped files a script's names may mean: those of -x, or else those of a container. */
pid_list processes_to_search(const struct options *options);
/* Finds the program in process("NAME"). A name without a slash is looked up in $PATH, and a #! script means
 * its interpreter. If a process given with -x has mapped a file of that name, that file is used, even if it
 * is deleted or in a container. */
struct image *target_find_program(struct target *target, const char *name, const char **why);
struct image *target_program_of_process(struct target *target, int pid, const char **why);

struct mapped_file {
    const char *name; /* as the process knows it */
    const char *path; /* a path by which tapster can open it */
    uint64_t start, end, offset;
};

typedef VECTOR(struct mapped_file) mapped_file_list;

/* The code that a process has mapped from files. */
mapped_file_list target_process_files(struct target *target, int pid);
/* The libraries that the dynamic linker would load for a program. Only names and paths are set. */
mapped_file_list image_needed_libraries(struct image *program);
struct image *target_open_mapped(struct target *target, const struct mapped_file *file, const char **why);

struct executable {
    const char *path; /* a path by which tapster can open it; the image's name may not be one */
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
/* Returns `size` bytes at the address, or NULL unless the file holds them all. */
const void *image_bytes(const struct image *image, uint64_t address, uint64_t size);

struct code_symbol {
    const char *name; /* as in the file, without a version */
    uint64_t address, size;
    bool is_global;
    bool is_indirect; /* it is an IFUNC (indirect_functions.h) */
};

typedef VECTOR(struct code_symbol) code_symbol_list;

/* The function symbols of the file or its debuginfo, sorted by address. Among the names of one function, the
 * one with the fewest leading underscores comes first. */
code_symbol_list image_functions(struct image *image);
const struct code_symbol *function_holding(struct image *image, uint64_t address);
/* A script expression for a symbol's address in the current process, or NULL unless exactly one symbol has
 * the name. */
const char *symbol_address_expression(struct image *image, const char *name);

/* Whether the symbol is a mangled name of C++ or Rust. */
bool is_mangled(const char *symbol);
/* Demangles a symbol to a name such as "shop::Till::add", or removes a clone's suffix such as ".isra.0". */
const char *plain_function_name(struct image *image, const char *symbol);
/* Whether a shell pattern matches the name, or the name without some of its leading scopes. */
bool function_name_matches(const char *pattern, const char *name);
