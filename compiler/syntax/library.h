/* The tapsets: those built into the program, and those in -I directories.
 *
 * The built-in ones come with an index by name, so that only files that a script uses are parsed. */
#pragma once

#include "compiler/syntax/index.h"
#include "compiler/syntax/parse.h"

typedef VECTOR(const struct script *) script_list;

/* Sets context->library. */
void library_open(struct syntax_context *context);
/* Sets context->library to these files, followed by the built-in ones. Returns their index. */
const struct tapset_index *library_open_files(struct syntax_context *context, source_list files);

/* Parses a script of the user's. If it lies in a -I directory, it does not become its own tapset. */
struct script *parse_user_script(struct syntax_context *context, const struct source *source);

/* The files that may define a public name, those from -I first. Each is parsed once.
 * The index ignores preprocessor conditions, so a file may turn out not to. */
script_list library_find(struct library *library, enum library_name_kind kind, const char *name);

/* Every public name of a kind, sorted, without parsing anything. */
string_list library_names(struct library *library, enum library_name_kind kind);

/* Returns NULL if no .stpm file defines the name, which has no @. */
const struct macro *library_macro(struct library *library, const char *name);
