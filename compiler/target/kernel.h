/* What providers ask about the running kernel: its modules, symbols, functions and tracepoints. */
#pragma once

#include "compiler/base/spelling.h"
#include "compiler/target/target.h"

typedef VECTOR(struct image *) image_list;

/* The loaded modules. */
image_list target_modules(struct target *target);
/* The loaded modules that match a shell pattern or a file name such as NAME.ko. Hyphens match underscores. */
image_list target_modules_matching(struct target *target, const char *pattern);
/* "kernel", a module's name or a path. */
const char *image_name(const struct image *image);
bool image_is_module(const struct image *image);
struct target *image_target(const struct image *image);

/* Returns `size` bytes that start as zeroes, and the same bytes for each later call with that key. Providers
 * keep state there from one probe point to the next. */
void *target_memory(struct target *target, const char *key, size_t size);

/* `path` is a member's name, or several joined by dots. Returns false if the kernel has no such member. */
bool kernel_member_offset(struct target *target, const char *structure, const char *path, uint64_t *offset);
/* The same, but a missing member stops the compilation. */
uint64_t required_kernel_offset(struct target *target, const char *structure, const char *path);

struct kernel_symbol {
    const char *name;
    const char *module; /* NULL for the kernel itself */
    uint64_t address;   /* 0 if the kernel hides it from this process */
    char letter;        /* as nm prints it */
};

bool is_text_symbol(const struct kernel_symbol *symbol);

typedef VECTOR(struct kernel_symbol) kernel_symbol_list;

/* The text symbols of the kernel or of a module. Reading them takes tens of milliseconds. */
kernel_symbol_list image_text_symbols(struct image *image);
/* Every symbol of that name, in the kernel and in modules. */
kernel_symbol_list target_symbols_named(struct target *target, const char *name);
/* The symbol of that name in the kernel or the module, if it has just one. */
bool find_only_kernel_symbol(struct image *image, const char *name, struct kernel_symbol *found);

/* A function's or a tracepoint's parameters, with their names and types but without expressions. */
struct prototype {
    cvariable_list parameters;
    const struct ctype *result;
    bool is_variadic;
};

/* The id of a function in the image's own BTF, or 0. */
uint32_t btf_function_id(struct image *image, const char *name);
struct prototype btf_function_prototype(struct image *image, uint32_t id);

struct tracepoint {
    const char *name;
    struct image *image;
    uint32_t type_id;
};

typedef VECTOR(struct tracepoint) tracepoint_list;

/* Adds the image's own tracepoints whose names match a shell pattern. */
void btf_find_tracepoints(struct image *image, const char *pattern, tracepoint_list *found);
struct prototype btf_tracepoint_prototype(const struct tracepoint *tracepoint);
/* The tracepoint's system, such as "sched" for "sched_switch". It is "" if there is none, and NULL if tracefs
 * cannot be read. */
const char *target_tracepoint_system(struct target *target, const char *name);

/* A sentence that names the package with the kernel's DWARF. */
const char *kernel_debug_package_hint(struct target *target);
