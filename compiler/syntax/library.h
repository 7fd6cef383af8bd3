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

/* Parses one of the user's scripts. If the same file is also in a -I directory, it is not used as a
 * tapset. */
struct script *parse_user_script(struct syntax_context *context, const struct source *source);

/* Returns the files that may define a public name, with those from -I first. Each file is parsed only once.
 * The index ignores preprocessor conditions, so a file may turn out not to define the name. */
script_list library_find(struct library *library, enum library_name_kind kind, const char *name);

/* Every public name of a kind, sorted, without parsing anything. */
string_list library_names(struct library *library, enum library_name_kind kind);

/* Takes a name without its @. Returns NULL if no .stpm file defines it. */
const struct macro *library_macro(struct library *library, const char *name);
