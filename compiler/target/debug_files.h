/* Finds and opens the files that hold a program's debuginfo. Nothing in them is trusted. */
#pragma once

#include "compiler/base/diagnostics.h"
#include "compiler/base/options.h"

#include <elfutils/libdw.h>

/* Whatever is opened stays open as long as the arena. */
struct debug_search {
    struct arena *arena;
    Elf_Cmd access;                  /* a file that is mapped must not be truncated meanwhile */
    debuginfo_downloader *download;  /* the last resort, or NULL */
    struct diagnostics *diagnostics; /* for its failures */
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
/* The separate debuginfo of the same build, by its build id or its debug link. */
struct debug_file find_debug_file(const struct debug_search *search, struct debug_file program);
bool holds_dwarf(Elf *elf);

/* NULL if the file has none that can be read. */
Dwarf *open_dwarf(struct arena *arena, Elf *elf);
/* dwz moves what several files share to a supplement. Returns NULL, or its name if it cannot be found. */
const char *attach_supplement(const struct debug_search *search, Dwarf *dwarf, const char *path);
