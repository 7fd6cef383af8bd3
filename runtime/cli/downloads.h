/* --debuginfod, without which tapster asks no server for anything. */
#pragma once

#include "compiler/base/diagnostics.h"
#include "compiler/base/options.h"

/* Returns false after reporting what is missing. */
bool allow_downloads(struct options *options, struct diagnostics *diagnostics);
