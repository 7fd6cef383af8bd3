/* Reads a command line as a shell would. */
#pragma once

#include "compiler/base/arena.h"

/* Only what needs a shell gets one, so that target() is the command itself wherever it can be. */
char **command_words(struct arena *arena, const char *command);
/* Searches $PATH for a name without a slash. Sets errno if it returns NULL. */
const char *find_program(struct arena *arena, const char *name);
