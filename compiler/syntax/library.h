/* The tapsets: those built into the program, and those in -I directories.
 *
 * The built-in ones come with an index by name, so that only files that a script uses are parsed. */
#pragma once

#include "compiler/syntax/parse.h"

enum library_name_kind {
    LIBRARY_FUNCTION,
    LIBRARY_GLOBAL,
    LIBRARY_ALIAS, /* by its dotted name, without arguments: "vfs.read.return" */
    LIBRARY_MACRO,
};

typedef VECTOR(const struct script *) script_list;

/* Sets context->library. */
void library_open(struct syntax_context *context);

/* The files that may define a public name, those from -I first. Each is parsed once.
 * The index ignores preprocessor conditions, so a file may turn out not to. */
script_list library_find(struct library *library, enum library_name_kind kind, const char *name);

/* Every public name of a kind, sorted, without parsing anything. */
string_list library_names(struct library *library, enum library_name_kind kind);

/* For the preprocessor. Returns NULL if no .stpm file defines the name, which has no @. */
const struct macro *library_macro(struct library *library, const char *name);

/* For the parser: a script that lies in a -I directory must not be its own tapset. */
void library_exclude(struct library *library, const struct source *script);
