/* A set of tapset files with an index of their public names. The build makes one, and -I another. */
#pragma once

#include "compiler/syntax/context.h"

enum library_name_kind {
    LIBRARY_FUNCTION,
    LIBRARY_GLOBAL,
    LIBRARY_ALIAS, /* by its dotted name, without arguments: "vfs.read.return" */
    LIBRARY_MACRO,
};

struct index_entry {
    enum library_name_kind kind;
    unsigned file;
    const char *name;
};

struct tapset_index {
    const struct source *files;
    size_t file_count;
    const struct index_entry *entries; /* sorted by kind, name and file */
    size_t entry_count;
};

/* Written by embed_tapsets.c. */
extern const struct tapset_index builtin_tapsets;

typedef VECTOR(struct source) source_list;

/* Appends the file at `path`, to be known as `name`, or warns of why it cannot be used. */
void read_tapset(struct syntax_context *context, source_list *files, const char *path, const char *name);

/* Adds the names from the .stpm files, or else from the .stp files, whose macros are then expanded.
 * A file with an error gets a warning and adds nothing. */
void index_tapsets(struct syntax_context *context, struct tapset_index *index, bool macro_files);

int compare_index_entries(const struct index_entry *a, const struct index_entry *b);
