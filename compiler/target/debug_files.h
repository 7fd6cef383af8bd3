/* Finds and opens the files that hold a program's debuginfo. Nothing in them is trusted. */
#pragma once

#include "compiler/base/diagnostics.h"
#include "compiler/base/options.h"

#include <elfutils/libdw.h>

/* The settings of a search. Every file that it opens stays open until the arena is freed. */
struct debug_search {
    struct arena *arena;
    Elf_Cmd access;                  /* a file that is mapped must not be truncated meanwhile */
    debuginfo_downloader *download;  /* tried last; may be NULL */
    struct diagnostics *diagnostics; /* for failed downloads */
};

struct debug_file {
    Elf *elf; /* NULL if there is none */
    const char *path;
};

struct build_id {
    const void *bytes;
    ssize_t length; /* not positive if there is none */
};

struct debug_file open_elf_file(const struct debug_search *search, const char *path);
struct debug_file find_debug_file_by_id(const struct debug_search *search, struct build_id id);
/* Finds the separate debuginfo file of the program's build, by its build id or its .gnu_debuglink. */
struct debug_file find_debug_file(const struct debug_search *search, struct debug_file program);
bool holds_dwarf(Elf *elf);

/* NULL if the file has none that can be read. */
Dwarf *open_dwarf(struct arena *arena, Elf *elf);
/* dwz moves the DWARF that several files share into a supplementary file. This finds that file and attaches
 * it to `dwarf`. Returns NULL, or the file's name if it cannot be found. */
const char *attach_supplement(const struct debug_search *search, Dwarf *dwarf, const char *path);
