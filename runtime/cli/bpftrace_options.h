/* The command line of bpftrace, which tapster takes when it is called by that name. */
#pragma once

#include "runtime/cli/command_line.h"

bool is_called_bpftrace(const char *program);
/* Like parse_command_line. */
bool parse_bpftrace_command_line(struct arena *arena, struct diagnostics *diagnostics, int argc,
                                 char *const argv[], struct command_line *line);
