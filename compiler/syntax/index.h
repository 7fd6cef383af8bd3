/* A set of tapset files with an index of their public names. There are two: the build makes one for the
 * built-in tapsets, and each run makes one for the -I directories. */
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
    const size_t *packed_sizes; /* if set, each file's text is compressed by DEFLATE to this many bytes */
    size_t file_count;
    const struct index_entry *entries; /* sorted by kind, name and file */
    size_t entry_count;
};

/* Written by embed_tapsets.c. */
extern const struct tapset_index builtin_tapsets;

typedef VECTOR(struct source) source_list;

/* Appends the file at `path` to `files`, under the name `name`. If the file cannot be used, it reports why
 * and goes on. */
void read_tapset(struct syntax_context *context, source_list *files, const char *path, const char *name);

/* Adds public names to the index: those of the .stpm files if `macro_files` is set, and otherwise those of
 * the .stp files, with their macros expanded. A file with an error gets a warning and adds nothing. */
void index_tapsets(struct syntax_context *context, struct tapset_index *index, bool macro_files);

int compare_index_entries(const struct index_entry *a, const struct index_entry *b);
