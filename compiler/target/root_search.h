/* Searches the other root (root.h) for programs and libraries, as a shell and a dynamic linker in it would.
 * Nothing from that root is ever run. */
#pragma once

#include "compiler/target/executable.h"
#include "compiler/target/root.h"

/* A name without a slash is looked up in the $PATH of the process whose root it is. */
struct rooted_file find_program_in_root(struct target *target, const char *name);
/* As image_needed_libraries. */
mapped_file_list libraries_in_root(struct image *program);
bool is_named_like_library(const char *name);
/* The path of the installed library that a name such as "libc" or "libssl.so.3" means, or NULL. This also
 * works if there is no other root. */
const char *find_library(struct target *target, const char *name);
