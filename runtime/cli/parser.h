/* Reads the command line by the tables of options, and prints --help from them. */
#pragma once

#include "runtime/cli/command_line.h"

/* Returns false after reporting what is wrong with it. */
bool parse_command_line(struct arena *arena, struct diagnostics *diagnostics, int argc, char *const argv[],
                        struct command_line *line);
/* Applies more words to a line that has been parsed. */
bool extend_command_line(struct arena *arena, struct diagnostics *diagnostics, int argc, char *const argv[],
                         struct command_line *line);
void print_help(FILE *stream);
