/* Tells which language a script is in. */
#pragma once

#include "compiler/base/diagnostics.h"
#include "compiler/base/options.h"

/* Goes by the options, then by the file's name and its #! line, and last by the script's first word. */
bool is_bpftrace_script(const struct options *options, const struct source *source);
