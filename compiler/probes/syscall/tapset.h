/* Generates the tapset files that are derived from the tables of system calls. The build embeds them. */
#pragma once

#include "compiler/syntax/index.h"

void add_syscall_tapsets(struct arena *arena, source_list *files);
