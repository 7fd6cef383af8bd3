/* The part of the library that follows from the tables of system calls. The build embeds it. */
#pragma once

#include "compiler/syntax/index.h"

void add_syscall_tapsets(struct arena *arena, source_list *files);
