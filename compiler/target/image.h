/* The definitions of struct target and struct image, which are private to this directory. */
#pragma once

#include "compiler/base/dictionary.h"
#include "compiler/target/kernel.h"

struct target {
    struct arena *arena;
    struct diagnostics *diagnostics;
    const struct options *options;
    const char *release, *architecture;

    /* Each is NULL or empty until it is first needed. */
    const char *config;
    struct image *kernel, *kernel_interface;
    image_list modules;
    bool modules_listed;
    struct kallsyms *kallsyms;
    struct dictionary tracepoint_systems;
    bool tracepoint_systems_read;
    struct dictionary files;  /* images, by device and inode */
    struct dictionary memory; /* see target_memory */
};

struct image {
    struct target *target;
    const char *name; /* "kernel", a module's name or a path */
    bool is_user_space, is_module;
    struct btf_types *btf;
    struct debug_info *debug_info;
    bool debug_info_sought;
    const char *load_bias;         /* a script expression; NULL if addresses are fixed */
    struct executable *executable; /* only for a program or library, like the next three */
    struct function_symbols *functions;
    struct marks *marks;
    struct go_program *go_program;
    struct dictionary basic_types; /* by name */
};

struct image *image_new(struct target *target, const char *name);
