/* Reads a command line as a shell would. */
#pragma once

#include "compiler/base/arena.h"

/* Splits a command into an argv. It is wrapped in `sh -c` only if it needs a shell, so that target() is the
 * pid of the command itself wherever possible. */
char **command_words(struct arena *arena, const char *command);
/* Returns the path of a program, searching $PATH if the name has no slash. On failure, it returns NULL and
 * sets errno. */
const char *find_program(struct arena *arena, const char *name);
